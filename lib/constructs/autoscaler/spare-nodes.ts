import type {
  DeploymentV1SpecTemplateSpecContainer as Container,
  DeploymentV1Spec,
  DeploymentV1SpecTemplateSpec as Pod,
} from '@cdktf/provider-kubernetes/lib/deployment-v1';
import { PriorityClassV1 } from '@cdktf/provider-kubernetes/lib/priority-class-v1';
import type { TerraformProvider, TerraformResource } from 'cdktf';
import { Construct } from 'constructs';
import type { NodeGroupPlan } from '../../plan/cluster-plan';
import { AUDIT_TAG, daemonCount } from '../../plan/formulas';
import type { SpareNodesSpec } from '../../plan/spec/node-spec';
import { anyText, type Fields, optional } from '../../plan/validation/schema-parts';
import { deviceResources, NEURON_CORE } from '../../render/nodes/labels';
import { problem } from '../checks';
import { type CommonProps, entry } from '../common-props';
import { deployment } from '../kubernetes-objects';
import { kubernetesProviderOf } from '../providers/kubernetes-access';
import { literal } from '../terraform/escape';
import { type ClusterReference, type PlanProps, wiring } from '../wiring';

/** Below any ordinary pod's 0. Cluster Autoscaler adds no node for a pod below -10. */
export const PLACEHOLDER_PRIORITY = -10;

const PLACEHOLDER_IMAGES = {
  // Statically linked, so that its `sleep` also runs inside the images that it holds.
  linuxImage: 'public.ecr.aws/docker/library/busybox:1.37.0-musl',
  // The first release that has an image for Windows Server 2025.
  windowsImage: 'registry.k8s.io/pause:3.10.2',
};

/** The container images of the pods that keep spare nodes free. Nodes with no way out of the VPC need copies in ECR. */
export interface PlaceholderOptions {
  /** A statically linked BusyBox. @default 'public.ecr.aws/docker/library/busybox:1.37.0-musl' */
  readonly linuxImage?: string;
  /** A Windows image that runs until it is stopped. @default 'registry.k8s.io/pause:3.10.2' */
  readonly windowsImage?: string;
}

export interface SpareNodesProps extends PlaceholderOptions, PlanProps, CommonProps {
  /** The name of a group in the plan that has `spareNodes`. */
  readonly group: string;
  /** The cluster. Cluster Autoscaler or Karpenter must be scaling the group. */
  readonly cluster: ClusterReference;
  /** The provider for its Kubernetes objects. @default - one of its own, which signs in with the AWS CLI */
  readonly kubernetesProvider?: TerraformProvider;
}

export const placeholderFields: Fields<PlaceholderOptions> = {
  linuxImage: optional(anyText),
  windowsImage: optional(anyText),
};

const enter = entry<SpareNodesProps>(
  { ...placeholderFields, ...wiring('plan', 'cluster', 'kubernetesProvider'), group: anyText },
  {
    *rules({ plan, group }) {
      const message = `The plan has no group ${JSON.stringify(group)} that keeps spare nodes.`;
      const remedy = 'Name a group that has `spareNodes` in the spec.';
      if (!plan.nodeGroups[group]?.spareNodes) yield problem(['group'], message, remedy);
    },
    anyRegion: true,
  },
);

export const placeholderImageKey = (os: string): keyof PlaceholderOptions =>
  os === 'windows' ? 'windowsImage' : 'linuxImage';

/**
 * Keeps a group's `spareNodes` running and free, with a low-priority placeholder pod on each. A real pod evicts the
 * placeholder at once, and the autoscaler then starts a new node for it.
 *
 * @example
 * new SpareNodes(stack, 'Spare', { plan, cluster, group: 'workers' });
 */
export class SpareNodes extends Construct {
  /** Ranks the placeholders below every ordinary pod. */
  readonly priorityClass: PriorityClassV1;
  /** The placeholders' `kubernetes_deployment_v1`. It has no typed binding: change it with `addOverride`. */
  readonly deployment: TerraformResource;

  constructor(scope: Construct, id: string, props: SpareNodesProps) {
    super(scope, id);
    const { dependsOn } = enter(this, props);
    const group = props.plan.nodeGroups[props.group] as NodeGroupPlan;

    const provider = kubernetesProviderOf(this, props);
    const name = `spare-nodes-${group.name}`;
    this.priorityClass = new PriorityClassV1(this, 'PriorityClass', {
      provider,
      dependsOn,
      metadata: { name },
      value: PLACEHOLDER_PRIORITY,
      preemptionPolicy: 'Never',
    });
    const imageKey = placeholderImageKey(group.os);
    const image = literal(props[imageKey] ?? PLACEHOLDER_IMAGES[imageKey]);
    const objects = { provider, dependsOn: [this.priorityClass, ...(dependsOn ?? [])], metadata: { name } };
    this.deployment = deployment(this, objects, placeholderDeployment(group, image, name));
  }
}

const TOOLS = { name: 'tools', mountPath: '/eks-headroom' };
// The largest that every `sleep` takes: 68 years.
const FOR_EVER = '2147483647';
// Every Windows base image has cmd and ping, and none has `sleep`.
const WINDOWS_SLEEP = ['cmd.exe', '/c', 'ping -t 127.0.0.1 > NUL'];

/** The `spec` block of a `kubernetes_deployment_v1` with one placeholder pod for each spare node. */
function placeholderDeployment(group: NodeGroupPlan, image: string, priorityClassName: string): DeploymentV1Spec {
  const { count, prePullImages } = group.spareNodes as Required<SpareNodesSpec>;
  const labels = { 'app.kubernetes.io/name': 'spare-nodes', [AUDIT_TAG.group]: group.name };
  const isWindows = group.os === 'windows';
  const placeholder = { name: 'placeholder', image, resources: placeholderResources(group) };
  const held = prePullImages.map((each, index) => ({ name: `image-${index + 1}`, image: each }));
  const spec: Pod = {
    priorityClassName,
    // The pod that evicts it waits this long.
    terminationGracePeriodSeconds: 0,
    automountServiceAccountToken: false,
    nodeSelector: { [AUDIT_TAG.group]: group.name, 'kubernetes.io/os': isWindows ? 'windows' : 'linux' },
    toleration: group.taints.map(({ key, effect }) => ({ key, operator: 'Exists', effect })),
    // Several would fit on one large node of a Karpenter group.
    affinity: {
      podAntiAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: [
          { labelSelector: [{ matchLabels: labels }], topologyKey: 'kubernetes.io/hostname' },
        ],
      },
    },
    topologySpreadConstraint: [
      {
        maxSkew: 1,
        topologyKey: 'topology.kubernetes.io/zone',
        whenUnsatisfiable: 'ScheduleAnyway',
        labelSelector: [{ matchLabels: labels }],
      },
    ],
    ...(isWindows
      ? { container: [placeholder, ...held.map((each) => ({ ...each, command: WINDOWS_SLEEP }))] }
      : linuxContainers(placeholder, held)),
  };
  // Cluster Autoscaler otherwise keeps a node for any pod in kube-system or with a local volume.
  const annotations = { 'cluster-autoscaler.kubernetes.io/safe-to-evict': 'true' };
  return {
    replicas: String(count),
    // A rolling update would start further nodes for the new pods.
    strategy: { type: 'Recreate' },
    selector: { matchLabels: labels },
    template: { metadata: { labels, annotations }, spec },
  };
}

/** kubelet never removes the image of a running container. An image may have no shell, so each is lent a `sleep`. */
function linuxContainers(placeholder: Container, held: readonly Container[]): Pod {
  const confined = (container: Container): Container => ({
    ...container,
    securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
  });
  const withTools = (container: Container): Container => confined({ ...container, volumeMount: [TOOLS] });
  const sleep = `${TOOLS.mountPath}/sleep`;
  return {
    securityContext: { runAsNonRoot: true, runAsUser: '65534', seccompProfile: { type: 'RuntimeDefault' } },
    container: [
      confined({ ...placeholder, command: ['sleep', FOR_EVER] }),
      ...held.map((each) => withTools({ ...each, command: [sleep, FOR_EVER] })),
    ],
    ...(held.length > 0 && {
      initContainer: [withTools({ name: TOOLS.name, image: placeholder.image, command: ['cp', '/bin/sleep', sleep] })],
      volume: [{ name: TOOLS.name, emptyDir: {} }],
    }),
  };
}

// What a placeholder leaves to DaemonSets, whose requests the plan does not know. If it left too little, it would fit
// no node and keep none.
const DAEMON_REQUESTS = { millicores: 100, mib: 128 };
const DAEMON_SHARE = { least: 0.1, most: 0.5 };
// aws-node, kube-proxy and the Pod Identity agent.
const FEWEST_DAEMONS = 3;

/** All of a node but the DaemonSets' share, and all of its GPUs, so that a node with a placeholder is a free one. */
function placeholderResources(group: NodeGroupPlan): Container['resources'] {
  const daemons = Math.max(FEWEST_DAEMONS, daemonCount(group.daemons));
  const besideDaemons = (allocatable: number, each: number): number => {
    const kept = Math.min(Math.max(daemons * each, allocatable * DAEMON_SHARE.least), allocatable * DAEMON_SHARE.most);
    return Math.floor(allocatable - kept);
  };
  const cpu = `${besideDaemons(group.allocatable.cpuMillicores, DAEMON_REQUESTS.millicores)}m`;
  const memory = `${besideDaemons(group.allocatable.memoryMiB, DAEMON_REQUESTS.mib)}Mi`;
  // Karpenter counts no GPU on these types, and would launch none for a pod that asks for one.
  const uncounted = group.kind === 'karpenter' && group.instanceTypes.some((type) => type.accelerator?.count === 0);
  const devices = Object.entries(deviceResources(group)).filter(([name]) => !uncounted && name !== NEURON_CORE);
  const limits = Object.fromEntries(devices.map(([name, count]) => [name, String(count)]));
  return { requests: { cpu, memory, ...limits }, ...(devices.length > 0 && { limits }) };
}
