import { MAX_IMAGE_DATA_CHARS } from "@/generated/limits";
import { rpc } from "@/rpc";

const MAX_IMAGE_BYTES = (MAX_IMAGE_DATA_CHARS * 3) / 4;
const MAX_SIDE_PX = 2000;
const SHRINK_FACTOR = 0.75;

/** Stores `file` for a prompt, scaled down if it exceeds the protocol's limit, and returns its id. */
export async function uploadImage(threadId: string, file: File): Promise<string> {
  const data = await encodeBase64(file.size > MAX_IMAGE_BYTES ? await shrinkImage(file) : file);
  return (await rpc.call("image/add", { threadId, data })).imageId;
}

async function shrinkImage(file: File): Promise<Blob> {
  const bitmap = await createImageBitmap(file);
  const canvas = document.createElement("canvas");
  const context = canvas.getContext("2d");
  if (!context) throw new Error(`${file.name} is too large, and cannot be scaled down.`);
  for (
    let scale = Math.min(1, MAX_SIDE_PX / Math.max(bitmap.width, bitmap.height));
    ;
    scale *= SHRINK_FACTOR
  ) {
    [canvas.width, canvas.height] = [Math.ceil(bitmap.width * scale), Math.ceil(bitmap.height * scale)];
    // JPEG has no transparency, and would make it black.
    context.fillStyle = "white";
    context.fillRect(0, 0, canvas.width, canvas.height);
    context.drawImage(bitmap, 0, 0, canvas.width, canvas.height);
    const blob = await new Promise<Blob | null>((resolve) => canvas.toBlob(resolve, "image/jpeg", 0.9));
    if (!blob) throw new Error(`${file.name} is too large, and cannot be scaled down.`);
    if (blob.size <= MAX_IMAGE_BYTES) return blob;
  }
}

function encodeBase64(blob: Blob): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve((reader.result as string).replace(/^.*?,/, ""));
    reader.onerror = () => reject(new Error("The image cannot be read."));
    reader.readAsDataURL(blob);
  });
}
