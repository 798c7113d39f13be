/** A body's text, as far as `maxBytes`. */
export async function readStart({ body }: Response, maxBytes: number): Promise<{ text: string; cut: boolean }> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > maxBytes) break;
  }
  return { text: Buffer.concat(chunks).subarray(0, maxBytes).toString(), cut: size > maxBytes };
}

/** The last `maxBytes` of a body, which is all that is ever in memory. */
export async function readEnd({ body }: Response, maxBytes: number): Promise<{ text: string; cut: boolean }> {
  let end = Buffer.alloc(0);
  let size = 0;
  for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
    end = Buffer.concat([end, chunk]).subarray(-maxBytes);
    size += chunk.length;
  }
  return { text: end.toString(), cut: size > maxBytes };
}
