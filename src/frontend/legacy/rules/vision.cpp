#include <algorithm>
#include <string>

#include "frontend/legacy/op_rule.h"

namespace graphc::legacy {
namespace {

/// Before `_v2`, one scale served all the resized axes, and decided only their sizes.
void old_interpolation(OpTranslation& op, const Signature& signature) {
  const double scale = op.real("scale", 0);
  const int64_t axes = std::max<int64_t>(op.rank(op.input("X")) - 2, 0);
  op.replace_attribute("scale", std::vector<double>(scale > 0 ? axes : 0, scale));
  const std::string attributes = std::string(signature.attributes) + " is_first_version=true";
  apply_signature(op, {signature.pir_name, signature.slots, attributes, signature.is_gradient});
}

constexpr std::string_view resize_slots = "X OutSize? SizeTensor*? Scale? -> Out";
constexpr std::string_view resize_gradient = "X OutSize? SizeTensor*? Scale? Out' -> X'";
constexpr std::string_view resize_attributes =
    "data_format:data_layout=NCHW out_d=0 out_h=0 out_w=0 scale=[] interp_method=bilinear "
    "align_corners=true align_mode=1";

constexpr std::string_view nms_slots = "BBoxes Scores RoisNum? -> Out Index NmsRoisNum";
constexpr std::string_view nms_attributes =
    "score_threshold nms_top_k keep_top_k nms_threshold=0.3 normalized=true nms_eta=1.0 "
    "background_label=0";

constexpr OpRule rules[] = {
    {"pool2d", "pool2d", "X ints(ksize) -> Out",
     "strides=[1,1] paddings=[0,0] ceil_mode=false exclusive=true data_format=NCHW pooling_type "
     "global_pooling=false adaptive=false padding_algorithm=EXPLICIT",
     "X Out Out' ints(ksize) -> X'"},
    {"pool3d", "pool3d", "X -> Out",
     "kernel_size:ksize strides=[1,1,1] paddings=[0,0,0] ceil_mode=false exclusive=true "
     "data_format=NCDHW pooling_type global_pooling=false adaptive=false "
     "padding_algorithm=EXPLICIT",
     "X Out Out' -> X'"},
    {"lp_pool2d", "lp_pool2d", "x -> out",
     "kernel_size strides=[1,1] paddings=[0,0] ceil_mode=false exclusive=true data_format=NCHW "
     "pooling_type=lp global_pooling=false adaptive=false padding_algorithm=EXPLICIT "
     "norm_type=0.0"},
    {"max_pool2d_with_index", "max_pool2d_with_index", "X -> Out Mask",
     "kernel_size:ksize strides=[1,1] paddings=[0,0] global_pooling=false adaptive=false "
     "ceil_mode=false",
     "X Mask Out' -> X'"},
    {"max_pool3d_with_index", "max_pool3d_with_index", "X -> Out Mask",
     "kernel_size:ksize strides=[1,1,1] paddings=[0,0,0] global_pooling=false adaptive=false "
     "ceil_mode=false",
     "X Mask Out' -> X'"},
    {"unpool", "unpool", "X Indices ints(output_size=[0,0]) -> Out",
     "ksize strides=[1,1] padding:paddings=[0,0] data_format=NCHW -unpooling_type"},
    {"unpool3d", "unpool3d", "X Indices -> Out",
     "ksize strides=[1,1,1] paddings=[0,0,0] output_size data_format=NCDHW -unpooling_type"},

    {"nearest_interp_v2", "nearest_interp", resize_slots, resize_attributes, resize_gradient},
    {"linear_interp_v2", "linear_interp", resize_slots, resize_attributes, resize_gradient},
    {"bilinear_interp_v2", "bilinear_interp", resize_slots, resize_attributes, resize_gradient},
    {"bicubic_interp_v2", "bicubic_interp", resize_slots, resize_attributes, resize_gradient},
    {"trilinear_interp_v2", "trilinear_interp", resize_slots, resize_attributes, resize_gradient},
    {"nearest_interp", "nearest_interp", resize_slots, resize_attributes, resize_gradient,
     old_interpolation},
    {"linear_interp", "linear_interp", resize_slots, resize_attributes, "", old_interpolation},
    {"bilinear_interp", "bilinear_interp", resize_slots, resize_attributes, resize_gradient,
     old_interpolation},
    {"bicubic_interp", "bicubic_interp", resize_slots, resize_attributes, "", old_interpolation},
    {"trilinear_interp", "trilinear_interp", resize_slots, resize_attributes, "",
     old_interpolation},
    {"grid_sampler", "grid_sample", "X Grid -> Output",
     "mode=bilinear padding_mode=zeros align_corners=true", "X Grid Output' -> X' Grid'"},
    {"affine_grid", "affine_grid", "Theta ints(output_shape=[],OutputShape) -> Output",
     "align_corners=true"},

    {"pixel_shuffle", "pixel_shuffle", "X -> Out", "upscale_factor=1 data_format=NCHW",
     "Out' -> X'"},
    {"pixel_unshuffle", "pixel_unshuffle", "X -> Out", "downscale_factor=1 data_format=NCHW",
     "Out' -> X'"},
    {"channel_shuffle", "channel_shuffle", "X -> Out", "groups data_format=NCHW", "Out' -> X'"},
    {"shuffle_channel", "channel_shuffle", "X -> Out", "groups:group=1 data_format=NCHW",
     "Out' -> X'"},
    {"temporal_shift", "temporal_shift", "X -> Out", "seg_num shift_ratio=0.25 data_format=NCHW"},
    {"unfold", "unfold", "X -> Y", "kernel_sizes strides paddings dilations", "X Y' -> X'"},
    {"fold", "fold", "X -> Y", "output_sizes kernel_sizes strides paddings dilations"},

    {"prior_box", "prior_box", "Input Image -> Boxes Variances",
     "min_sizes max_sizes=[] aspect_ratios=[] variances=[] flip=true clip=true step_w=0.0 "
     "step_h=0.0 "
     "offset=0.5 min_max_aspect_ratios_order=false"},
    {"anchor_generator", "anchor_generator", "Input -> Anchors Variances",
     "anchor_sizes aspect_ratios variances stride=[16,16] offset=0.5"},
    {"box_coder", "box_coder", "PriorBox PriorBoxVar? TargetBox -> OutputBox",
     "code_type=encode_center_size box_normalized=true axis=0 variance=[]"},
    {"box_clip", "box_clip", "Input ImInfo -> Output"},
    {"yolo_box", "yolo_box", "X ImgSize -> Boxes Scores",
     "anchors=[] class_num=1 conf_thresh=0.01 downsample_ratio=32 clip_bbox=true scale_x_y=1.0 "
     "iou_aware=false iou_aware_factor=0.5"},
    {"multiclass_nms", "multiclass_nms3", nms_slots, nms_attributes},
    {"multiclass_nms2", "multiclass_nms3", nms_slots, nms_attributes},
    {"multiclass_nms3", "multiclass_nms3", nms_slots, nms_attributes},
    {"matrix_nms", "matrix_nms", "BBoxes Scores -> Out Index RoisNum",
     "score_threshold nms_top_k keep_top_k post_threshold=0.0 use_gaussian=false "
     "gaussian_sigma=2.0 "
     "background_label=0 normalized=true"},
    {"nms", "nms", "Boxes -> KeepBoxesIdxs", "threshold:iou_threshold=1.0"},
    {"roi_align", "roi_align", "X ROIs RoisNum? -> Out",
     "pooled_height=1 pooled_width=1 spatial_scale=1.0 sampling_ratio=-1 aligned=false"},
    {"roi_pool", "roi_pool", "X ROIs RoisNum? -> Out Argmax",
     "pooled_height=1 pooled_width=1 spatial_scale=1.0"},
    {"psroi_pool", "psroi_pool", "X ROIs RoisNum? -> Out",
     "pooled_height=1 pooled_width=1 output_channels=1 spatial_scale=1.0"},
    {"generate_proposals_v2", "generate_proposals",
     "Scores BboxDeltas ImShape Anchors Variances -> RpnRois RpnRoiProbs RpnRoisNum",
     "pre_nms_top_n:pre_nms_topN post_nms_top_n:post_nms_topN nms_thresh min_size eta "
     "pixel_offset=true"},
    {"distribute_fpn_proposals", "distribute_fpn_proposals",
     "FpnRois RoisNum? -> MultiFpnRois* MultiLevelRoIsNum* RestoreIndex",
     "min_level max_level refer_level refer_scale pixel_offset=true"},
    {"collect_fpn_proposals", "collect_fpn_proposals",
     "MultiLevelRois* MultiLevelScores* MultiLevelRoIsNum*? -> FpnRois RoisNum",
     "post_nms_topn:post_nms_topN"},
};

}  // namespace

std::span<const OpRule> vision_rules() { return rules; }

}  // namespace graphc::legacy
