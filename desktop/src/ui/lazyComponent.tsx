import { type ComponentType, type ReactNode, useEffect, useState } from "react";
import { showErrorToast } from "./toasts";

/**
 * Creates a component that loads its code on first render. `React.lazy` would add up to 300 ms of Suspense
 * delay.
 */
export function createLazyComponent<P extends object>(
  load: () => Promise<ComponentType<P>>,
  renderFallback?: (props: P) => ReactNode,
) {
  let loaded: ComponentType<P> | undefined;
  return function LazyComponent(props: P) {
    const [Loaded, setLoaded] = useState(() => loaded);
    useEffect(() => {
      if (!Loaded) load().then((component) => setLoaded(() => (loaded = component)), showErrorToast);
    }, [Loaded]);
    return Loaded ? <Loaded {...props} /> : renderFallback?.(props);
  };
}
