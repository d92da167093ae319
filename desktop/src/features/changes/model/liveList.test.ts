import { expect, test } from "vitest";
import { RpcFailure } from "@/rpc/errors";
import { comparePaths, LiveList } from "./liveList";

const createEntry = (path: string, text = "", originalPath: string | null = null) => ({
  path,
  text,
  originalPath,
});
type Item = ReturnType<typeof createEntry>;

/** Creates a loaded list whose source serves `server.items`, two entries per page. */
async function createList(items: Item[], pages = 10) {
  const server = { items, requestedPaths: [] as unknown[], failures: [] as Error[] };
  const list = new LiveList<Item, undefined>({
    initialPageLimit: pages,
    async read({ paths, cursor }) {
      if (!cursor) server.requestedPaths.push(paths);
      if (server.failures.length) throw server.failures.shift();
      const matches = server.items.filter(
        ({ path }) => paths?.some((requestedPath) => `${path}/`.startsWith(`${requestedPath}/`)) ?? true,
      );
      const end = Number(cursor ?? 0) + 2;
      return {
        items: matches.slice(end - 2, end).map((item) => ({ ...item })),
        metadata: undefined,
        nextCursor: end < matches.length ? `${end}` : null,
      };
    },
    reconcile: (previous, updated) => (previous.text === updated.text ? previous : updated),
    join: (first, rest) => ({ ...first, text: first.text + rest.text }),
  });
  await list.refresh();
  const getState = () => list.state.getState();
  return {
    list,
    server,
    getState,
    getLabels: () => getState().items.map(({ path, text }) => path + text),
  };
}

test("an entry that spans pages is joined", async () => {
  const { getLabels } = await createList([createEntry("a"), createEntry("b", "1"), createEntry("b", "2")]);
  expect(getLabels()).toEqual(["a", "b12"]);
});

test("a refresh of some paths replaces what is at or below them, and keeps the rest as it was", async () => {
  const { list, server, getState, getLabels } = await createList([
    createEntry("a"),
    createEntry("src/x"),
    createEntry("src2"),
  ]);
  const [first] = getState().items;
  server.items = [createEntry("a", "!"), createEntry("b"), createEntry("src/y")];
  await Promise.all([list.refresh(["src"]), list.refresh(["b"])]);
  expect(getLabels()).toEqual(["a", "b", "src/y", "src2"]);
  expect(getState().items[0]).toBe(first);
  expect(server.requestedPaths).toEqual([undefined, ["src", "b"]]);
});

test("a refresh that finds nothing new changes nothing", async () => {
  const { list, getState } = await createList([createEntry("a"), createEntry("b"), createEntry("c")]);
  const { items } = getState();
  await list.refresh();
  expect(getState().items).toBe(items);
});

test("both names of a rename are read together", async () => {
  const { list, server } = await createList([createEntry("new", "", "old")]);
  await list.refresh(["old"]);
  expect(server.requestedPaths.at(-1)).toEqual(["old", "new"]);
});

test("a truncated list ignores paths past its end until loadMore is called", async () => {
  const { list, getState, getLabels } = await createList(
    [..."abcd"].map((path) => createEntry(path)),
    1,
  );
  await list.refresh(["d"]);
  expect([getLabels(), getState().hasMore]).toEqual([["a", "b"], true]);
  await list.loadMore();
  expect([getLabels(), getState().hasMore]).toEqual([[..."abcd"], false]);
});

test("a file that changes between its pages starts the read again; other failures are shown until one succeeds", async () => {
  const { list, server, getState, getLabels } = await createList([createEntry("a")]);
  server.failures = [new RpcFailure("FILE_CHANGED", "moved")];
  await list.refresh();
  expect(getState().error).toBeUndefined();

  server.failures = [new Error("broken")];
  server.items = [createEntry("a", "!"), createEntry("b")];
  await list.refresh(["a"]);
  expect(getState().error).toEqual(new Error("broken"));
  await list.refresh(["b"]);
  expect([getLabels(), getState().error]).toEqual([["a!", "b"], undefined]);
});

test("paths sort by their bytes", () => {
  expect(["😀", "ｚ", "a/b", "a.b", "a", "B"].sort(comparePaths)).toEqual([
    "B",
    "a",
    "a.b",
    "a/b",
    "ｚ",
    "😀",
  ]);
});
