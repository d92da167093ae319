import { MAX_BATCH_ITEMS } from "@/generated/limits";

/** Leaves 24 KiB of the 1 MiB message limit for the rest of the request. */
const MAX_BATCH_BYTES = 1000 * 1024;
const encoder = new TextEncoder();

/** Splits `items` greedily into consecutive batches that each fit one request. */
export function splitIntoBatches<T>(items: readonly T[]): T[][] {
  const batches: T[][] = [];
  let batchBytes = 0;
  for (const item of items) {
    const itemBytes = encoder.encode(JSON.stringify(item)).length + 1;
    const lastBatch = batches.at(-1);
    const fits = lastBatch && lastBatch.length < MAX_BATCH_ITEMS && batchBytes + itemBytes <= MAX_BATCH_BYTES;
    if (fits) lastBatch.push(item);
    else batches.push([item]);
    batchBytes = fits ? batchBytes + itemBytes : itemBytes;
  }
  return batches;
}
