front_end = dict(
    clips=dict(
        type="XCLIPEncoder", model="microsoft/xclip-base-patch32", clip_seconds=1, frames_per_clip=1
    ),
    text=dict(type="CLIPTextEncoder", model="microsoft/xclip-base-patch32"),
)
