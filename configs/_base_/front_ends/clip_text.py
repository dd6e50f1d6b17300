# The text tower behind Lighthouse's clip_text folders. It runs only on sentences that they lack.
front_end = dict(text=dict(type="CLIPTextEncoder", model="openai/clip-vit-base-patch32"))
