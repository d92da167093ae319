import { X } from "lucide-react";
import { useWorkspace } from "@/frame";
import { useRpc } from "@/rpc";
import { IconButton } from "@/ui";

interface PromptImagesProps {
  /** Absent in the events that 0.3.0 stored. */
  imageIds?: string[];
  onRemove?(imageId: string): void;
}

export function PromptImages({ imageIds = [], onRemove }: PromptImagesProps) {
  if (!imageIds.length) return null;
  return (
    <ul className="row wrapping conversation-images" aria-label="Images">
      {imageIds.map((imageId, index) => (
        <li key={imageId}>
          <Thumbnail imageId={imageId} label={`Image ${index + 1}`} />
          {onRemove && (
            <IconButton
              small
              icon={X}
              label={`Remove image ${index + 1}`}
              onClick={() => onRemove(imageId)}
            />
          )}
        </li>
      ))}
    </ul>
  );
}

function Thumbnail({ imageId, label }: { imageId: string; label: string }) {
  const { threadId } = useWorkspace();
  const image = useRpc("image/read", { threadId, imageId }, { staleTime: Infinity }).data;
  return <img src={image && `data:${image.mimeType};base64,${image.data}`} alt={label} />;
}
