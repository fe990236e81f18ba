#include "frontend/legacy/op_rule.h"

namespace graphc::legacy {
namespace {

/// These take probabilities, which is PIR's op without its softmax.
void cross_entropy_of_probabilities(OpTranslation& op, const Signature& signature) {
  op.replace_attribute("use_softmax", false);
  if (op.find_output("XShape") != nullptr) op.set_output("XShape", op.input("X"));
  apply_signature(op, signature);
}

constexpr std::string_view cross_entropy_attributes =
    "soft_label=false use_softmax=true numeric_stable_mode=true ignore_index=-100 axis=-1";
constexpr std::string_view probabilities_gradient = "Label X|XShape -MatchX Y' -> X'";

constexpr std::string_view adam_slots =
    "Param Grad LearningRate Moment1 Moment2 Moment2Max? Beta1Pow Beta2Pow MasterParam? "
    "SkipUpdate? "
    "real(beta1=0.9,Beta1Tensor) real(beta2=0.999,Beta2Tensor) real(epsilon=1e-8,EpsilonTensor) -> "
    "ParamOut Moment1Out Moment2Out Moment2MaxOut Beta1PowOut Beta2PowOut MasterParamOut";

constexpr OpRule rules[] = {
    {"softmax_with_cross_entropy", "cross_entropy_with_softmax", "Logits Label -> Softmax Loss",
     cross_entropy_attributes, "Label Softmax -Softmax' Loss' -> Logits'"},
    {"cross_entropy", "cross_entropy_with_softmax", "X Label -> _ Y", cross_entropy_attributes,
     probabilities_gradient, cross_entropy_of_probabilities},
    {"cross_entropy2", "cross_entropy_with_softmax", "X Label -> _ Y -MatchX",
     cross_entropy_attributes, "", cross_entropy_of_probabilities},
    {"cross_entropy_grad2", "cross_entropy_with_softmax_grad", probabilities_gradient,
     cross_entropy_attributes, "", cross_entropy_of_probabilities},
    {"sigmoid_cross_entropy_with_logits", "sigmoid_cross_entropy_with_logits",
     "X Label pos_weight? -> Out", "normalize=false ignore_index=-100",
     "X Label pos_weight? Out' -> X'"},
    {"bce_loss", "bce_loss", "X Label -> Out", "", "X Label Out' -> X'"},
    {"log_loss", "log_loss", "Predicted Labels -> Loss", "epsilon",
     "Predicted Labels Loss' -> Predicted'"},
    {"nll_loss", "nll_loss", "X Label Weight? -> Out^ Total_weight",
     "ignore_index=-100 reduction=mean", "X Label Weight? Total_weight Out' -> X'"},
    {"huber_loss", "huber_loss", "X Y -> Out Residual", "delta", "Residual Out' -> X' Y'"},
    {"hinge_loss", "hinge_loss", "Logits Labels -> Loss"},
    {"kldiv_loss", "kldiv_loss", "X Target -> Loss^", "reduction=mean log_target=false",
     "X Target Loss' -> X'"},
    {"label_smooth", "label_smooth", "X PriorDist? -> Out", "epsilon=0.0", "Out' -> X'"},
    {"accuracy", "accuracy", "Out Indices Label -> Accuracy^ Correct^ Total^"},
    {"clip_by_norm", "clip_by_norm", "X -> Out", "max_norm"},

    {"sgd", "sgd_", "Param LearningRate Grad MasterParam? -> ParamOut MasterParamOut",
     "multi_precision=false"},
    {"momentum", "momentum_",
     "Param Grad Velocity LearningRate MasterParam? -> ParamOut VelocityOut MasterParamOut",
     "mu use_nesterov=false regularization_method= regularization_coeff=0.0 multi_precision=false "
     "rescale_grad=1.0"},
    {"adam", "adam_", adam_slots,
     "lazy_mode=false min_row_size_to_use_multithread=1000 multi_precision=false "
     "use_global_beta_pow=false amsgrad=false"},
    {"adamw", "adamw_", adam_slots,
     "lr_ratio=1.0 coeff=0.01 with_decay=false lazy_mode=false "
     "min_row_size_to_use_multithread=1000 "
     "multi_precision=false use_global_beta_pow=false amsgrad=false"},
    {"adagrad", "adagrad_",
     "Param Grad Moment LearningRate MasterParam? -> ParamOut MomentOut MasterParamOut",
     "epsilon=1e-6 multi_precision=false"},
    {"adadelta", "adadelta_",
     "Param Grad AvgSquaredGrad AvgSquaredUpdate LearningRate MasterParam? -> ParamOut "
     "AvgSquaredGradOut AvgSquaredUpdateOut MasterParamOut",
     "rho=0.95 epsilon=1e-6 multi_precision=false"},
    {"adamax", "adamax_",
     "Param Grad LearningRate Moment InfNorm Beta1Pow MasterParam? -> ParamOut MomentOut "
     "InfNormOut MasterParamOut",
     "beta1=0.9 beta2=0.999 epsilon=1e-8 multi_precision=false"},
    {"lamb", "lamb_",
     "Param Grad LearningRate Moment1 Moment2 Beta1Pow Beta2Pow MasterParam? SkipUpdate? -> "
     "ParamOut Moment1Out Moment2Out Beta1PowOut Beta2PowOut MasterParamOut",
     "weight_decay beta1=0.9 beta2=0.999 epsilon=1e-6 always_adapt=false multi_precision=false"},
    {"rmsprop", "rmsprop_",
     "Param MeanSquare Grad Moment LearningRate MeanGrad? MasterParam? -> ParamOut MomentOut "
     "MeanSquareOut MeanGradOut MasterParamOut",
     "epsilon=1e-10 decay=0.9 momentum=0.0 centered=false multi_precision=false"},
    {"check_finite_and_unscale", "check_finite_and_unscale_", "X* Scale -> Out* FoundInfinite"},
    {"update_loss_scaling", "update_loss_scaling_",
     "X* FoundInfinite PrevLossScaling InGoodSteps InBadSteps int(stop_update=false,StopUpdate) -> "
     "Out* LossScaling OutGoodSteps OutBadSteps",
     "incr_every_n_steps decr_every_n_nan_or_inf incr_ratio decr_ratio"},
};

}  // namespace

std::span<const OpRule> training_rules() { return rules; }

}  // namespace graphc::legacy
