/** Groups `items` by key, like `Map.groupBy`, which WebKit has only from macOS 14.4. */
export function groupBy<T, K>(items: readonly T[], getKey: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) if (!groups.get(getKey(item))?.push(item)) groups.set(getKey(item), [item]);
  return groups;
}
