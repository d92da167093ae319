/** Fetches every page of a method that paginates by `offset` and `nextOffset`. */
export async function fetchOffsetPages<P extends { nextOffset: number | null }>(
  fetchPage: (offset: number) => Promise<P>,
) {
  const pages: P[] = [];
  for (let offset: number | null = 0; offset !== null; offset = pages.at(-1)?.nextOffset ?? null) {
    pages.push(await fetchPage(offset));
  }
  return pages;
}
