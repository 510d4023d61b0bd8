/* Convolution layers. The windows over the padded input are a view of it, which is multiplied by
 * the filters and summed: as a matrix product, or where few filters share a window as a fused sum.
 */
#include "ops/common/composing.h"

#include <inttypes.h>

enum {
    FEWEST_FILTERS_OF_MATRIX = 4, /* in a group; fewer do not pay for storing the windows */
    OTHER_AXES = 4                /* of the terms, besides positions and taps */
};

/* An axis of the terms, and its strides in the padded input and in the filters. */
typedef struct term_axis {
    int64_t extent, in_input, in_filters;
} term_axis;

typedef struct layer {
    fr_place place;
    bool has_channels_last;
    int rank; /* of the images: the number of spatial axes */
    const fr_array *input, *filters;
    term_axis image, group, filter, channel; /* the last two are within a group */
    term_axis positions[FR_MAX_RANK], taps[FR_MAX_RANK];
} layer;

static void add_axes(fr_view_builder *view, const term_axis *axes, int count, bool of_filters)
{
    for (const term_axis *axis = axes; axis < axes + count; axis++)
        fr_view_builder_add(view, axis->extent, of_filters ? axis->in_filters : axis->in_input);
}

/* The axes that are summed, in the order in which the filters have them. */
static void add_summed_axes(fr_view_builder *view, const layer *job, bool of_filters)
{
    add_axes(view, &job->channel, !job->has_channels_last, of_filters);
    add_axes(view, job->taps, job->rank, of_filters);
    add_axes(view, &job->channel, job->has_channels_last, of_filters);
}

/* One operand over all the terms: the axes of the result, then those that are summed. */
static const fr_array *over_terms(fr_scope *scope, const layer *job, bool of_filters)
{
    fr_view_builder view;
    fr_view_builder_start(&view, of_filters ? job->filters : job->input);
    add_axes(&view, &job->image, 1, of_filters);
    add_axes(&view, job->positions, job->has_channels_last ? job->rank : 0, of_filters);
    add_axes(&view, &job->group, 1, of_filters);
    add_axes(&view, &job->filter, 1, of_filters);
    add_axes(&view, job->positions, job->has_channels_last ? 0 : job->rank, of_filters);
    add_summed_axes(&view, job, of_filters);
    return fr_view_of(scope, &view.view);
}

static const fr_array *as_fused_sums(fr_scope *scope, const layer *job)
{
    const fr_array *factors[] = {over_terms(scope, job, false), over_terms(scope, job, true)};
    if (!factors[0] || !factors[1] || !fr_check_shape(scope, fr_shape_of(factors[0])))
        return NULL;
    if (fr_array_count(factors[0]) > INT64_MAX / (int64_t)sizeof(fr_scalar))
        return fr_refuse(scope, FR_ERROR_VALUE, "the sums are too long: their size overflows");
    fr_result products = fr_result_at(job->place, job->input->dtype, fr_shape_of(factors[0]));
    products.is_reduction_input = true;
    int64_t summed[FR_MAX_RANK];
    for (int k = 0; k <= job->rank; k++)
        summed[k] = -1 - k;
    return fr_reduce(
        scope, FR_OP_ADD,
        fr_made(scope, fr_record_map(&products, FR_OP_MULTIPLY, factors, &scope->error)),
        (fr_dims){job->rank + 1, summed}, 0, products.dtype);
}

static int64_t size_of(const term_axis *axes, int count)
{
    int64_t size = 1;
    for (int k = 0; k < count; k++)
        size *= axes[k].extent;
    return size;
}

/* With channels first, each image and group has (filters, terms) @ (terms, positions). With
 * channels last, each group has (images and positions, terms) @ (terms, filters). */
static const fr_array *as_matrix_products(fr_scope *scope, const layer *job)
{
    int64_t images = job->image.extent, groups = job->group.extent, width = job->filter.extent;
    int64_t depth = job->channel.extent * size_of(job->taps, job->rank);
    int64_t positions = size_of(job->positions, job->rank);
    fr_view_builder windows, filters;
    fr_view_builder_start(&windows, job->input);
    fr_view_builder_start(&filters, job->filters);
    add_axes(&filters, &job->group, 1, true);
    add_axes(&filters, &job->filter, 1, true);
    add_summed_axes(&filters, job, true);
    const fr_array *weights =
        fr_reshape(scope, fr_view_of(scope, &filters.view), FR_SHAPE(groups, width, depth));
    if (!job->has_channels_last) {
        add_axes(&windows, &job->image, 1, false);
        add_axes(&windows, &job->group, 1, false);
        add_summed_axes(&windows, job, false);
        add_axes(&windows, job->positions, job->rank, false);
        return fr_matmul(scope, weights,
                         fr_reshape(scope, fr_view_of(scope, &windows.view),
                                    FR_SHAPE(images, groups, depth, positions)));
    }
    add_axes(&windows, &job->group, 1, false);
    add_axes(&windows, &job->image, 1, false);
    add_axes(&windows, job->positions, job->rank, false);
    add_summed_axes(&windows, job, false);
    const fr_array *rows = fr_reshape(scope, fr_view_of(scope, &windows.view),
                                      FR_SHAPE(groups, images * positions, depth));
    return fr_permute_dims(scope, fr_matmul(scope, rows, fr_matrix_transpose(scope, weights)),
                           FR_AXES(1, 0, 2));
}

/* Where the operands have their axes. */
typedef struct axis_places {
    int channels, first_position; /* in the input */
    int filters, filter_channels, first_tap;
} axis_places;

static axis_places places_in(const layer *job)
{
    int rank = job->rank;
    return job->has_channels_last ? (axis_places){rank + 1, 1, rank + 1, rank, 0}
                                  : (axis_places){1, 2, 0, 1, 2};
}

static bool check_options(fr_scope *scope, const fr_conv_options *options, int rank)
{
    if ((unsigned)options->layout > FR_LAYOUT_NHWC)
        return fr_refuse(scope, FR_ERROR_VALUE, "%d is not a layout", (int)options->layout);
    return fr_check_dims_for_axes(scope, "strides", options->strides, rank, 1) &&
           fr_check_dims_for_axes(scope, "dilations", options->dilations, rank, 1) &&
           fr_check_dims_for_axes(scope, "widths of padding", options->before, rank, 0) &&
           fr_check_dims_for_axes(scope, "widths of padding", options->after, rank, 0);
}

static bool check_channels(fr_scope *scope, const layer *job, int64_t groups)
{
    axis_places at = places_in(job);
    int64_t channels = job->input->shape[at.channels], filters = job->filters->shape[at.filters];
    if (groups < 1 || channels % groups != 0 || filters % groups != 0)
        return fr_refuse(scope, FR_ERROR_VALUE,
                         "cannot share %" PRId64 " channels and %" PRId64 " filters among %" PRId64
                         " groups",
                         channels, filters, groups);
    return job->filters->shape[at.filter_channels] == channels / groups ||
           fr_refuse(scope, FR_ERROR_VALUE,
                     "the filters take %" PRId64 " channels, but the input has %" PRId64
                     " in each group (with the layout %s)",
                     job->filters->shape[at.filter_channels], channels / groups,
                     job->has_channels_last ? "NHWC" : "NCHW");
}

static const fr_array *padded(fr_scope *scope, const layer *job, const fr_conv_options *options)
{
    int64_t before[FR_MAX_RANK] = {0}, after[FR_MAX_RANK] = {0};
    int first = places_in(job).first_position, rank = job->rank + 2;
    bool has_padding = false;
    for (int k = 0; k < job->rank; k++) {
        before[first + k] = fr_dim_for_axis(options->before, k, 0);
        after[first + k] = fr_dim_for_axis(options->after, k, 0);
        has_padding |= before[first + k] > 0 || after[first + k] > 0;
    }
    return has_padding ? fr_pad(scope, job->input, (fr_dims){rank, before}, (fr_dims){rank, after},
                                FR_PAD_CONSTANT, NULL, 0)
                       : job->input;
}

static bool find_axes(fr_scope *scope, layer *job, const fr_conv_options *options, int64_t groups)
{
    const fr_array *input = job->input, *filters = job->filters;
    axis_places at = places_in(job);
    job->image = (term_axis){input->shape[0], input->strides[0], 0};
    job->filter = (term_axis){filters->shape[at.filters] / groups, 0, filters->strides[at.filters]};
    job->channel = (term_axis){filters->shape[at.filter_channels], input->strides[at.channels],
                               filters->strides[at.filter_channels]};
    job->group = (term_axis){groups, job->channel.extent * job->channel.in_input,
                             job->filter.extent * job->filter.in_filters};
    for (int k = 0; k < job->rank; k++) {
        int64_t extent = input->shape[at.first_position + k],
                taps = filters->shape[at.first_tap + k];
        int64_t stride = fr_dim_for_axis(options->strides, k, 1);
        int64_t dilation = taps > 1 ? fr_dim_for_axis(options->dilations, k, 1) : 1;
        if (taps == 0 || extent == 0 || taps - 1 > (extent - 1) / dilation)
            return fr_refuse(scope, FR_ERROR_VALUE,
                             "a window of %" PRId64 " taps, %" PRId64
                             " apart, does not fit a padded axis of %" PRId64,
                             taps, dilation, extent);
        int64_t positions = (extent - 1 - (taps - 1) * dilation) / stride + 1;
        int64_t step = input->strides[at.first_position + k];
        job->positions[k] = (term_axis){positions, positions > 1 ? stride * step : 0, 0};
        job->taps[k] = (term_axis){taps, dilation * step, filters->strides[at.first_tap + k]};
    }
    return true;
}

static const fr_array *conv(fr_scope *scope, const fr_array *input, const fr_array *filters,
                            const fr_conv_options *options)
{
    if (input->rank < 3 || filters->rank != input->rank)
        return fr_refuse(
            scope, FR_ERROR_VALUE,
            "the input and the filters need one rank, of at least 3, but have shapes %s "
            "and %s",
            fr_shape_show(fr_shape_of(input)).text, fr_shape_show(fr_shape_of(filters)).text);
    fr_layout layout = options->layout ? options->layout : (fr_layout)input->layout_tag;
    layer job = {.has_channels_last = layout == FR_LAYOUT_NHWC,
                 .rank = input->rank - 2,
                 .input = input,
                 .filters = filters};
    int64_t groups = options->groups ? options->groups : 1;
    if (!check_options(scope, options, job.rank) || !check_channels(scope, &job, groups) ||
        !fr_check_rank(scope, 2 * job.rank + OTHER_AXES) ||
        !fr_place_of_all(scope, FR_ARRAYS(input, filters), &job.place))
        return NULL;

    axis_places at = places_in(&job);
    bool fuses = filters->shape[at.filters] / groups < FEWEST_FILTERS_OF_MATRIX;
    fr_dtype dtype =
        fr_dtype_within(job.place.queue, fr_promote_types(input->dtype, filters->dtype));
    fr_dtype working = fuses ? fr_dtype_for_sums(dtype) : dtype;
    job.filters = fr_as_dtype(scope, filters, working);
    if (!(job.input = fr_as_dtype(scope, input, working)) ||
        !(job.input = padded(scope, &job, options)) || !find_axes(scope, &job, options, groups))
        return NULL;

    int64_t shape[FR_MAX_RANK] = {job.image.extent};
    shape[at.channels] = filters->shape[at.filters];
    for (int k = 0; k < job.rank; k++)
        shape[at.first_position + k] = job.positions[k].extent;
    fr_result result = fr_result_at(job.place, dtype, (fr_dims){input->rank, shape});
    if (!fr_check_result(scope, &result))
        return NULL;
    const fr_array *sums = (fuses ? as_fused_sums : as_matrix_products)(scope, &job);
    fr_array *images =
        fr_reshape(scope, fr_as_dtype(scope, sums, dtype), (fr_dims){input->rank, shape});
    if (images && input->layout_tag != FR_LAYOUT_NONE)
        images->layout_tag = (int)layout;
    return images;
}

fr_array *fr_conv(fr_scope *scope, const fr_array *input, const fr_array *filters,
                  const fr_conv_options *options)
{
    if (!FR_ENTER(scope, "conv", input, filters))
        return NULL;
    return fr_leave(scope, conv(scope, input, filters, options ? options : &(fr_conv_options){0}));
}
