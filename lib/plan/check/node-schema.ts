import { BYTES, CPU, PERCENT } from '../util/quantity';
import { either, fields, list, optional, text, whole } from '../validation/schema-parts';
import type {
  DaemonsSpec,
  EvictionThresholds,
  KubeletSpec,
  ReservedResources,
  SpareNodesSpec,
} from '../spec/node-spec';

export const daemonsSchema = fields<DaemonsSpec>({
  hostNetwork: optional(whole(0, 1000)),
  podNetwork: optional(whole(0, 1000)),
});

const bytes = optional(text(new RegExp(`^(${BYTES})$`), "Give an amount with its unit, such as '500Mi' or '2Gi'."));
const bytesOrShare = optional(
  text(
    new RegExp(`^(${BYTES}|${PERCENT})$`),
    "Give an amount with its unit, such as '500Mi', or a share, such as '5%'.",
  ),
);
const countOrShare = optional(
  text(new RegExp(`^(\\d{1,9}|${PERCENT})$`), "Give a count as text, such as '1000', or a share, such as '5%'."),
);

const reserved = fields<ReservedResources>({
  cpu: optional(text(new RegExp(`^(${CPU})$`), "Give cores or millicores as text, such as '1' or '250m'.")),
  memory: bytes,
  'ephemeral-storage': bytes,
});

export const kubeletSchema = fields<KubeletSpec>({
  systemReserved: optional(reserved),
  kubeReserved: optional(reserved),
  evictionHard: optional(
    fields<EvictionThresholds>({
      'memory.available': bytesOrShare,
      'nodefs.available': bytesOrShare,
      'nodefs.inodesFree': countOrShare,
      'imagefs.available': bytesOrShare,
      'imagefs.inodesFree': countOrShare,
      'pid.available': countOrShare,
    }),
  ),
  podsPerCore: optional(whole(0, 100_000)),
});

export const containerImages = list(
  text(/^[A-Za-z0-9][\w.:/@-]{0,511}$/, "Give an image reference such as 'registry.k8s.io/pause:3.10'."),
  0,
);

const spareCount = whole(0, 1_000_000);

export const spareNodesSchema = either(
  (input) => typeof input !== 'object',
  spareCount,
  fields<SpareNodesSpec>({ count: spareCount, prePullImages: optional(containerImages) }),
);
