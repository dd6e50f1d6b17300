"""Lighthouse's parameter names, and ours.

A rule is a regular expression and what replaces it. A model's own rules are applied before the
shared ones, each to the result of the last. None drops a weight that never affects the output.
"""

Rules = list[tuple[str, str | None]]

SHARED_RULES: Rules = [
    (r"^txt_position_embed\.", None),
    (r"^(transformer|CIM)\.", ""),
    (r"^input_vid_proj\.", "video_projection."),
    (r"^input_txt_proj\.", "text_projection."),
    (r"_projection\.0\.LayerNorm", "_projection.0"),
    (r"_projection\.0\.net\.1", "_projection.2"),
    (r"_projection\.1\.LayerNorm", "_projection.4"),
    (r"_projection\.1\.net\.1", "_projection.6"),
    (r"^t2v_encoder\.", "cross_encoder."),
    (r"^global_rep_pos", "encoder.position"),
    (r"^saliency_proj\.", "saliency_head."),
    (r"^saliency_proj1\.", "saliency_head.clip."),
    (r"^saliency_proj2\.", "saliency_head.summary."),
    (r"^query_embed\.weight", "anchors"),
    (r"^span_embed\.", "decoder.span_head."),
    (r"^class_embed\.", "decoder.class_head."),
    (r"\.self_attn\.", ".attention."),
    (r"\.(cross|multihead)_attn\.", ".cross_attention."),
    (r"\.ref_point_head\.", ".placement_head."),
    (r"\.ref_anchor_head\.", ".reach_head."),
    (r"\.query_scale\.", ".scale_head."),
    (r"\.bbox_embed\.", ".shift_head."),
    (r"\.sa_(\w+_proj)\.", r".self_\1."),
    (r"\.ca_(\w+_proj)\.", r".\1."),
    (r"qcontent_proj\.", "query."),
    (r"kcontent_proj\.", "key."),
    (r"(\.|self_)v_proj\.", r"\1value."),
    (r"qpos_proj\.", "query_position."),
    (r"kpos_proj\.", "key_position."),
    (r"qpos_sine_proj\.", "query_sines."),
]

#: By the name under which the model is registered. A project adds its own model's here.
MODEL_RULES: dict[str, Rules] = {
    "MomentDETR": [(r"^query_embed\.weight", "decoder.queries")],
    "QDDETR": [(r"^global_rep_token", "summary_token")],
    "EaTR": [
        (r"^transformer\.decoder\.(event|moment)_span_embed\.", None),  # Stored twice.
        (r"^event_span_embed\.", "event_head."),
        (r"^moment_span_embed\.", "decoder.span_head."),
        (r"decoder\.slot_atten\.", "slot_attention."),
        (r"decoder\.event_norm\.", "event_norm."),
        (r"decoder\.layers\.0\.gate_", "gate."),
    ],
    "TaskWeave": [
        (r"\.mr_conv\.|\.mr_norm\.weight", None),
        (r"\.mr_norm\.bias", ".expert_bias"),
        (r"\.mr_proj\.", ".expert_projection."),
        (r"\.mr_decoder\.", ".decoder."),
        (r"\.shared_encoder\.", ".encoder."),
        (r"\.mr_linear\.", ".moment_input."),
        (r"\.hd_linear\.", ".highlight_input."),
        (r"^saliency_proj_linear\.", "saliency_head.0."),
        (r"^saliency_proj_local\.", "saliency_head.1."),
        (r"^output_saliency\.", "saliency_head.2."),
        (r"^mr_log_var", "moment_log_variance"),
        (r"^hd_log_var", "highlight_log_variance"),
    ],
    "UVCOM": [
        (r"^global_rep_token|\.processer_for_tgt\.(project_q|project_k|norm_slots)\.", None),
        (r"\.processer_for_tgt\.", ".slot_attention."),
        (r"\.v2t_encoder\.", ".word_encoder."),
        (r"\.GKA_Module\.", ".encoder."),
        (r"\.decoder\.span_embed\.weight", ".query_content"),
        (r"\.feature_proj\.", ".sentence_head."),
        (r"\.conv_local\.0\.", ".local_context.before."),
        (r"\.conv_local\.1\.", ".local_context.convolution."),
        (r"\.conv_local\.2\.", ".local_context.after."),
        (r"\.txt_mu", ".word_centres"),
        (r"\.vid_mu", ".clip_centres"),
        (r"\.sim_vid\.", ".align_video."),
        (r"\.sim_txt\.", ".align_text."),
    ],
    "CGDETR": [
        (r"^txt_proj_linear\.", None),
        (r"^token_type_embeddings\.weight", "modalities"),
        (r"^global_rep_token", "prompts"),
        (r"^dummy_rep_token", "dummy_tokens"),
        (r"^dummy_rep_pos", "dummy_positions"),
        (r"^txtproj_encoder\.", "dummy_encoder."),
        (r"^sent_rep_token", "sentence_token"),
        (r"^sent_rep_pos", "sentence_encoder.position"),
        (r"^scls_encoder\.", "sentence_encoder."),
        (r"^moment_rep_token", "moment_token"),
        (r"^moment_rep_pos", "moment_position"),
        (r"\.mcls_encoder\.", ".moment_encoder."),
    ],
}
