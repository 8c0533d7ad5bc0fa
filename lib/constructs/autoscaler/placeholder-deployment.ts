import type {
  DeploymentV1Spec,
  DeploymentV1SpecTemplateSpec as Pod,
  DeploymentV1SpecTemplateSpecContainer as Container,
} from '@cdktf/provider-kubernetes/lib/deployment-v1';
import type { NodeGroupPlan } from '../../plan/cluster-plan';
import { AUDIT_TAG } from '../../plan/formulas';
import type { SpareNodesSpec } from '../../plan/spec/node-spec';
import { placeholderDevices, placeholderName, placeholderRequests } from '../../render/spare-nodes';

const TOOLS = { name: 'tools', mountPath: '/eks-headroom' };
// The largest that every `sleep` takes: 68 years.
const FOR_EVER = '2147483647';

/** The `spec` block of a `kubernetes_deployment_v1` with one placeholder pod for each spare node. */
export function placeholderDeployment(
  group: NodeGroupPlan,
  { count, prePullImages }: Required<SpareNodesSpec>,
  image: string,
): DeploymentV1Spec {
  const name = placeholderName(group);
  const labels = (): Record<string, string> => ({
    'app.kubernetes.io/name': 'spare-nodes',
    [AUDIT_TAG.group]: group.name,
  });
  const isWindows = group.os === 'windows';
  const devices = placeholderDevices(group);
  const resources = {
    requests: placeholderRequests(group),
    ...(Object.keys(devices).length > 0 && { limits: devices }),
  };
  const spec: Pod = {
    priorityClassName: name,
    // The pod that evicts it waits this long.
    terminationGracePeriodSeconds: 0,
    automountServiceAccountToken: false,
    nodeSelector: { [AUDIT_TAG.group]: group.name, 'kubernetes.io/os': isWindows ? 'windows' : 'linux' },
    toleration: group.taints.map(({ key, effect }) => ({ key, operator: 'Exists', effect })),
    // Several would fit on one large node of a Karpenter group.
    affinity: {
      podAntiAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: [
          { labelSelector: [{ matchLabels: labels() }], topologyKey: 'kubernetes.io/hostname' },
        ],
      },
    },
    topologySpreadConstraint: [
      {
        maxSkew: 1,
        topologyKey: 'topology.kubernetes.io/zone',
        whenUnsatisfiable: 'ScheduleAnyway',
        labelSelector: [{ matchLabels: labels() }],
      },
    ],
    ...(isWindows ? windowsContainers : linuxContainers)({ name: 'placeholder', image, resources }, prePullImages),
  };
  // Cluster Autoscaler otherwise keeps a node for any pod in kube-system or with a local volume.
  const annotations = { 'cluster-autoscaler.kubernetes.io/safe-to-evict': 'true' };
  return {
    replicas: String(count),
    // A rolling update would start further nodes for the new pods.
    strategy: { type: 'Recreate' },
    selector: { matchLabels: labels() },
    template: { metadata: { labels: labels(), annotations }, spec },
  };
}

/** kubelet never removes the image of a running container. An image may have no shell, so each is lent a `sleep`. */
function linuxContainers(placeholder: Container, images: readonly string[]): Pod {
  const confined = (container: Container): Container => ({
    ...container,
    securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
  });
  const withTools = (container: Container): Container => confined({ ...container, volumeMount: [{ ...TOOLS }] });
  const sleep = `${TOOLS.mountPath}/sleep`;
  return {
    securityContext: { runAsNonRoot: true, runAsUser: '65534', seccompProfile: { type: 'RuntimeDefault' } },
    container: [
      confined({ ...placeholder, command: ['sleep', FOR_EVER] }),
      ...images.map((image, index) => withTools({ name: `image-${index + 1}`, image, command: [sleep, FOR_EVER] })),
    ],
    ...(images.length > 0 && {
      initContainer: [withTools({ name: TOOLS.name, image: placeholder.image, command: ['cp', '/bin/sleep', sleep] })],
      volume: [{ name: TOOLS.name, emptyDir: {} }],
    }),
  };
}

/** Every Windows base image has cmd and ping, and none has `sleep`. */
function windowsContainers(placeholder: Container, images: readonly string[]): Pod {
  const hold = (image: string, index: number): Container => ({
    name: `image-${index + 1}`,
    image,
    command: ['cmd.exe', '/c', 'ping -t 127.0.0.1 > NUL'],
  });
  return { container: [placeholder, ...images.map(hold)] };
}
