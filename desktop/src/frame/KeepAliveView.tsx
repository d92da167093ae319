import {
  Component,
  type ComponentType,
  memo,
  type ReactNode,
  useEffect,
  useLayoutEffect,
  useRef,
  useState,
} from "react";
import { ErrorState, Loading } from "@/ui";
import type { View } from "./feature";
import { ViewActiveContext } from "./navigation";

const loadedViews = new Map<View, ComponentType>();

/** Loads `view` when it is first active. While inactive it stays mounted, with its size and scroll position. */
export const KeepAliveView = memo(function KeepAliveView({ view, active }: { view: View; active: boolean }) {
  const [Content, setContent] = useState(() => (active ? loadedViews.get(view) : undefined));
  const [loadError, setLoadError] = useState<unknown>();
  // Not `React.lazy`: Suspense delays loaded content by up to 300 ms after showing a fallback.
  useEffect(() => {
    if (!active) return;
    view.load().then((module) => {
      loadedViews.set(view, module.default);
      setContent(() => module.default);
    }, setLoadError);
  }, [view, active]);

  // Switching views by shortcut can make the focused element inert, which would drop the next key press.
  const element = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (active && document.activeElement?.closest(".view[inert]")) element.current?.focus();
  }, [active]);

  return (
    <div ref={element} tabIndex={-1} className="view column" inert={!active}>
      <ViewActiveContext value={active}>
        {Content ? (
          <ErrorBoundary title={`${view.title} ran into a fault`}>
            <Content />
          </ErrorBoundary>
        ) : loadError ? (
          <ErrorState
            error={loadError}
            title={`${view.title} could not be loaded`}
            retry={() => location.reload()}
          />
        ) : (
          active && <Loading />
        )}
      </ViewActiveContext>
    </div>
  );
});

/** Contains a render error to one view, so that the others keep their state and unsaved text. */
class ErrorBoundary extends Component<{ title: string; children: ReactNode }, { error?: unknown }> {
  state: { error?: unknown } = {};

  static getDerivedStateFromError(error: unknown) {
    return { error };
  }

  render() {
    const { error } = this.state;
    if (!error) return this.props.children;
    return (
      <ErrorState error={error} title={this.props.title} retry={() => this.setState({ error: undefined })} />
    );
  }
}
