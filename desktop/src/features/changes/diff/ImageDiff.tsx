import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import type { FileDiff } from "@/generated/protocol";
import { formatBytes, Loading } from "@/ui";
import { getImageMimeType } from "../model/blocks";
import { readImage } from "../model/contents";
import { useReview } from "../model/review";

export function ImageDiff({ file }: { file: FileDiff }) {
  return (
    <div className="changes-images">
      {file.oldBlob && <ImageVersion name="Before" file={file} blob={file.oldBlob} />}
      {file.newMode && <ImageVersion key={file.fingerprint} name="After" file={file} blob={file.newBlob} />}
    </div>
  );
}

function ImageVersion({ name, file, blob }: { name: string; file: FileDiff; blob: string | null }) {
  const { threadId } = useReview();
  const { path } = file;
  const [dimensions, setDimensions] = useState<string | null>("");
  const { data, error } = useQuery({
    queryKey: ["image", threadId, path, blob ?? file.fingerprint],
    queryFn: ({ signal }) => readImage({ threadId, path, blob }, getImageMimeType(path) ?? "", signal),
    staleTime: Infinity,
    gcTime: 10_000,
  });
  return (
    <figure data-tone={name === "Before" ? "danger" : "success"}>
      <figcaption className="small">
        <strong>{name}</strong>{" "}
        <span className="muted">{data && `${dimensions ?? ""}${formatBytes(data.size)}`}</span>
      </figcaption>
      {error || dimensions === null ? (
        <p className="muted">{error?.message ?? "This is not an image that can be shown."}</p>
      ) : data ? (
        <img
          src={data.url}
          alt={`${path}, ${name.toLowerCase()}`}
          onLoad={({ currentTarget: image }) =>
            setDimensions(`${image.naturalWidth} × ${image.naturalHeight} · `)
          }
          onError={() => setDimensions(null)}
        />
      ) : (
        <Loading />
      )}
    </figure>
  );
}
