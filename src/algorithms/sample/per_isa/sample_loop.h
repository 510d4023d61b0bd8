/* Template: the loop of the sampler SAMPLER. Each round makes one try at every element that is
 * still waiting, so no lane idles, and no branch depends on a try. */

static void LANE_JOIN(sample_, SAMPLER)(const fr_sample_block *block)
{
    stored_int64 waiting[FR_SAMPLE_BLOCK + LANE_COUNT];
    lane_mask refusals[FR_SAMPLE_BLOCK / LANE_COUNT];
    LANE_JOIN(SAMPLER, _plan) plan;
    _Bool varies = block->strides[0] | block->strides[1] | block->strides[2], needs_plan = 1;
    for (int turn = 0, count = (int)block->count; count > 0 && turn < MOST_TRIES; turn++) {
        lane_mask any_refusal = 0;
        for (int k = 0; k < count; k += LANE_COUNT) {
            lane_mask active = lane_below(count - k);
            lane_int64 places = turn ? lane_load_int64(waiting + k, active) : lane_position(k, 1);
            if (needs_plan)
                plan = LANE_JOIN(plan_, SAMPLER)(parameter_at(block, 0, turn, places, active),
                                                 parameter_at(block, 1, turn, places, active),
                                                 parameter_at(block, 2, turn, places, active));
            needs_plan = varies;
            lane_uint64 index = (lane_uint64)(places + block->first_index);
            candidate found = LANE_JOIN(try_, SAMPLER)(
                &plan, bits_for_try(block->key, block->position, index, turn));
            if (turn)
                lane_scatter_float64(block->draws, places, found.value, active);
            else
                lane_store_float64(block->draws + k, found.value, active);
            any_refusal |= refusals[k / LANE_COUNT] = lane_mask_of(found.is_refused) & active;
        }
        count = any_refusal ? keep_refused(waiting, refusals, count, turn) : 0;
    }
}

#undef SAMPLER
