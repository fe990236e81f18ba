// How many operands Paddle 3.3 gives each op, absent ones included.
// tests/parity/test_signatures.py holds this list against the installed Paddle.

#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "frontend/pir/signatures.h"
#include "support/text.h"

namespace graphc {
namespace {

// clang-format off
constexpr std::pair<size_t, std::string_view> ops_by_count[] = {
    {0,
     "assign_value full full_int_array randperm tril_indices triu_indices"},
    {1,
     "abs acos acosh add_n all amax amin angle any argsort asin asinh assign assign_value_ atan "
     "atanh bernoulli bitwise_not broadcast_tensors cast ceil ceil_grad celu channel_shuffle "
     "channel_shuffle_grad clip_by_norm coalesce_tensor conj cos cosh cummax cummin cumprod diag "
     "diag_embed diagonal digamma einsum elu empty empty_like erf erfinv exp expm1 exponential_ "
     "fake_channel_wise_quantize_abs_max fake_channel_wise_quantize_dequantize_abs_max "
     "fake_channel_wise_quantize_dequantize_abs_max_grad fake_quantize_abs_max "
     "fake_quantize_dequantize_abs_max fake_quantize_dequantize_abs_max_grad "
     "fake_quantize_dequantize_moving_average_abs_max_grad fill_diagonal flatten flip floor "
     "floor_grad fold fractional_max_pool2d fractional_max_pool3d full_ full_batch_size_like "
     "fused_softmax_mask_upper_triangle gammaln gaussian gaussian_inplace gelu gumbel_softmax "
     "hardshrink hardsigmoid hardswish hardtanh i0 i0e i1 i1e identity_loss increment inverse "
     "is_empty isfinite isinf isnan kthvalue l1_norm label_smooth_grad leaky_relu lgamma log "
     "log10 log1p log2 log_softmax logcumsumexp logical_not logit logsigmoid logsumexp lp_pool2d "
     "lrn max_pool2d_with_index max_pool3d_with_index maxout mean_all median memcpy meshgrid "
     "mish mode multi_dot nanmedian nansum nms nonzero norm numel p_norm pixel_shuffle "
     "pixel_shuffle_grad pixel_unshuffle pixel_unshuffle_grad pool3d pow print randint "
     "reciprocal relu relu6 renorm repeat_interleave rint round round_grad rrelu rsqrt selu "
     "set_value_grad shape shape64 shard_index share_data shuffle_channel sigmoid sign silu sin "
     "sinh softmax softplus softshrink softsign sqrt square squared_l2_norm stack stanh std "
     "swish tan tanh tanh_shrink temporal_shift thresholded_relu trace transpose transpose_grad "
     "tril tril_grad triu triu_grad trunc trunc_grad unbind unfold uniform_inplace "
     "uniform_random_batch_size_like unique unique_consecutive unstack unstack_grad var variance"},
    {2,
     "abs_grad acos_grad acosh_grad add affine_grid argmax argmin asin_grad asinh_grad assert "
     "assign_out_ atan2 atan_grad atanh_grad bce_loss bitwise_and bitwise_left_shift bitwise_or "
     "bitwise_right_shift bitwise_xor bmm broadcast_tensors_grad celu_grad "
     "check_finite_and_unscale_ concat conv2d conv3d conv3d_transpose copysign cos_grad "
     "cosh_grad cross cross_entropy_with_softmax cumsum depthwise_conv2d dequantize_abs_max "
     "diagonal_grad dist distribute_fpn_proposals divide dot elementwise_pow embedding equal "
     "equal_all erf_grad erfinv_grad exp_grad expand expand_as expand_as_grad expm1_grad eye "
     "fake_channel_wise_dequantize_max_abs fake_dequantize_max_abs fill flatten_grad "
     "floor_divide fmax fmin frobenius_norm full_like full_with_tensor fused_rms_norm_ext "
     "fused_softmax_mask gather_nd gather_tree gelu_grad greater_equal greater_than grid_sample "
     "gumbel_softmax_grad hardshrink_grad hardsigmoid_grad hardswish_grad hardtanh_grad "
     "heaviside hinge_loss huber_loss huber_loss_grad index_sample index_select kldiv_loss kron "
     "label_smooth leaky_relu_grad less_equal less_than log10_grad log1p_grad log2_grad log_grad "
     "log_loss log_softmax_grad logical_and logical_or logical_xor logit_grad logsigmoid_grad "
     "masked_select matmul matmul_with_flatten matrix_nms max maximum mean mean_all_grad "
     "meshgrid_grad min minimum mish_grad multinomial multiplex multiply mv not_equal one_hot "
     "pad pad3d pool2d pow_grad prelu prior_box prod reciprocal_grad reduce_as relu6_grad "
     "relu_grad remainder repeat_interleave_grad repeat_interleave_with_tensor_index reshape "
     "reshape_grad reverse rms_norm roll rsqrt_grad scale searchsorted segment_pool selu_grad "
     "sequence_mask sigmoid_grad sin_grad sinh_grad softmax_grad softplus_grad softshrink_grad "
     "softsign_grad split_with_num sqrt_grad square_grad squared_l2_norm_grad squeeze stack_grad "
     "stanh_grad subtract sum swiglu swish_grad take_along_axis tan_grad tanh_grad "
     "tanh_shrink_grad thresholded_relu_grad tile topk trace_grad trunc_divide unfold_grad "
     "unpool3d unsqueeze yolo_box"},
    {3,
     "accuracy add_grad addmm affine_channel affine_grid_grad amax_grad amin_grad arange "
     "argsort_grad atan2_grad baddbmm bce_loss_grad bincount bmm_grad box_coder clip concat_grad "
     "conv2d_grad conv2d_transpose conv3d_grad conv3d_transpose_grad copysign_grad crop "
     "cross_entropy_with_softmax_grad cummax_grad cummin_grad cumprod_grad cumsum_grad "
     "depthwise_conv2d_grad depthwise_conv2d_transpose dot_grad dropout dropout_grad einsum_grad "
     "elementwise_pow_grad elu_grad embedding_grad expand_grad fake_quantize_range_abs_max fc "
     "fmax_grad fmin_grad fused_dropout_add fused_gemm_epilogue gather gather_nd_grad "
     "grid_sample_grad group_norm heaviside_grad hinge_loss_grad index_add index_add_grad "
     "index_put index_sample_grad index_select_grad instance_norm kldiv_loss_grad kthvalue_grad "
     "layer_norm lerp linear_v2 linspace log_loss_grad logsumexp_grad masked_fill "
     "masked_select_grad matmul_grad matmul_with_flatten_grad max_pool2d_with_index_grad "
     "max_pool3d_with_index_grad maximum_grad mean_grad minimum_grad "
     "moving_average_abs_max_scale multiclass_nms3 multiply_grad mv_grad nll_loss norm_grad "
     "p_norm_grad pad3d_grad pad_grad pool3d_grad prelu_grad put_along_axis remainder_grad "
     "roi_align roi_pool roll_grad rrelu_grad scatter scatter_grad scatter_nd_add "
     "scatter_nd_add_grad sigmoid_cross_entropy_with_logits silu_grad slice spectral_norm split "
     "squeeze_grad subtract_grad sum_grad swiglu_grad take_along_axis_grad tile_grad uniform "
     "unpool unsqueeze_grad viterbi_decode where"},
    {4,
     "addmm_grad allclose baddbmm_grad bicubic_interp bilinear bilinear_interp clip_grad "
     "conv2d_transpose_grad deformable_conv depthwise_conv2d_transpose_grad dist_grad "
     "divide_grad fake_quantize_dequantize_moving_average_abs_max "
     "fake_quantize_moving_average_abs_max frobenius_norm_grad fused_rms_norm_ext_grad "
     "gather_grad index_put_grad interp_antialias isclose linear_interp linear_v2_grad logspace "
     "masked_fill_grad max_grad min_grad nearest_interp pool2d_grad prod_grad rms_norm_grad "
     "send_u_recv send_uv set_value sgd_ sigmoid_cross_entropy_with_logits_grad slice_grad "
     "strided_slice topk_grad trilinear_interp warpctc warprnnt where_grad"},
    {5,
     "adagrad_ batch_norm bicubic_interp_grad bilinear_interp_grad dequantize_linear flash_attn "
     "fused_bias_act fused_bias_residual_layernorm fused_rms_norm_quant generate_proposals "
     "lerp_grad linear_interp_grad momentum_ nearest_interp_grad nll_loss_grad "
     "put_along_axis_grad quantize_linear rnn send_ue_recv set_value_with_tensor "
     "set_value_with_tensor_grad strided_slice_grad sync_batch_norm_ trilinear_interp_grad"},
    {6,
     "adadelta_ fused_rotary_position_embedding hsigmoid_loss instance_norm_grad layer_norm_grad "
     "update_loss_scaling_"},
    {7,
     "adamax_ group_norm_grad rmsprop_"},
    {9,
     "batch_norm_grad lamb_"},
    {13,
     "adam_ adamw_"},
};
// clang-format on

std::unordered_map<std::string, size_t> counts_by_op() {
  std::unordered_map<std::string, size_t> counts;
  for (const auto& [count, names] : ops_by_count) {
    for (const std::string& name : split(names, " ")) counts[name] = count;
  }
  return counts;
}

}  // namespace

std::optional<size_t> operand_count_of(const std::string& name) {
  static const std::unordered_map<std::string, size_t> counts = counts_by_op();
  auto found = counts.find(name);
  if (found == counts.end() && name.ends_with('_'))
    found = counts.find(name.substr(0, name.size() - 1));
  return found == counts.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace graphc
