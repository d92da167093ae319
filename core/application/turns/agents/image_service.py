"""Handlers that store and read the images of prompts."""

import base64
import re

from core.adapters.clock import generate_id
from core.application.runtime.context import RequestContext
from core.application.runtime.method import Order, method
from core.application.runtime.records import get_thread
from core.application.turns.agents.prompt_content import get_image
from protocol.agent import ImageAddParams, ImageAddResult, ImageReadParams, PromptImage
from protocol.errors import WorkbenchError

# The name of the group that matches is the MIME subtype.
_SIGNATURE = re.compile(
    rb"(?P<png>\x89PNG\r\n\x1a\n)|(?P<jpeg>\xff\xd8\xff)|(?P<gif>GIF8[79]a)|(?P<webp>RIFF.{4}WEBP)", re.DOTALL
)


@method("image/add", Order.CHANGE)
def add_image(context: RequestContext, params: ImageAddParams) -> ImageAddResult:
    """Store an image for the `imageIds` of a prompt. It is deleted with its Thread."""
    try:
        signature = _SIGNATURE.match(base64.b64decode(params.data, validate=True))
    except ValueError:
        raise WorkbenchError("INVALID_REQUEST", "`data` is not valid base64.") from None
    if not signature:
        raise WorkbenchError("INVALID_REQUEST", "The image must be a PNG, JPEG, GIF or WebP file.")
    image = PromptImage(id=generate_id("img"), mime_type=f"image/{signature.lastgroup}", data=params.data)
    with context.database.transaction():
        get_thread(context.database, params.thread_id)
        context.database.prompt_images.insert(image, thread_id=params.thread_id)
    return ImageAddResult(image_id=image.id)


@method("image/read")
def read_image(context: RequestContext, params: ImageReadParams) -> PromptImage:
    """Return an image that `image/add` stored."""
    return get_image(context.database, params.thread_id, params.image_id)
