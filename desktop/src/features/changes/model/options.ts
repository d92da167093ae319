import { usePreference } from "@/ui";

export function useViewOptions() {
  const [layout, setLayout] = usePreference<"unified" | "split">("changes.layout", "unified");
  const [ignoreWhitespace, setIgnoreWhitespace] = usePreference("changes.ignoreWhitespace", false);
  const [hideViewed, setHideViewed] = usePreference("changes.hideViewed", false);
  const [listHidden, setListHidden] = usePreference("changes.listHidden", false);
  const [listAsTree, setListAsTree] = usePreference("changes.listAsTree", false);
  return {
    listAsTree,
    setListAsTree,
    listHidden,
    setListHidden,
    layout,
    setLayout,
    ignoreWhitespace,
    setIgnoreWhitespace,
    hideViewed,
    setHideViewed,
  };
}
