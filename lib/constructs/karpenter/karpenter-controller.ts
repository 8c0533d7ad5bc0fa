import type { EksPodIdentityAssociation } from '@cdktf/provider-aws/lib/eks-pod-identity-association';
import type { IamRole } from '@cdktf/provider-aws/lib/iam-role';
import type { IamRolePolicy } from '@cdktf/provider-aws/lib/iam-role-policy';
import { Annotations, dependable, type TerraformProvider, Token } from 'cdktf';
import { Construct } from 'constructs';
import type { ClusterPlan } from '../../plan/cluster-plan';
import { reservedEnis } from '../../plan/formulas';
import { sum } from '../../plan/util/arithmetic';
import { type Problem } from '../../plan/validation/problems';
import { anyText, type Fields, flag, isMap, opaque, optional, orToken, text } from '../../plan/validation/schema-parts';
import { roleNamePrefix } from '../../render/iam/cluster-policies';
import { controllerPolicy } from '../../render/iam/karpenter-policies';
import { jsonProblems } from '../../render/karpenter/further-fields';
import { reservedEnisNeeded } from '../../render/karpenter/node-class';
import { podIdentityEnv, tokenVolume } from '../../render/pod-identity';
import { describeRoom, fitsEmptyNode, hostsSystemPods } from '../../render/system-pods';
import { problem, providerSchema } from '../checks';
import { type CommonProps, entry } from '../common-props';
import { PodIdentityRole } from '../iam/pod-identity-role';
import { NAMESPACE } from '../kubernetes-objects';
import { InterruptionQueue } from '../nodes/interruption-queue';
import { clusterLocation } from '../providers/aws-provider';
import { encodedValues, literal } from '../terraform/escape';
import { type ClusterReference, clusterWith, forPart, type PlanProps, wiring } from '../wiring';
import { helmRelease } from './helm';
import type { HelmRelease } from './helm-release';
import { minorOf } from '../../plan/spec/kubernetes-names';

const KARPENTER_VERSION = '1.14.1';
const FIRST_MINOR_WITH_CONNTRACK = 13;
/** The last Kubernetes 1.x that `KARPENTER_VERSION` supports. */
const LAST_KUBERNETES_MINOR = 36;

const SERVICE_ACCOUNT = 'karpenter';
const KARPENTER_REPLICAS = 2;
const CONTROLLER_POD = { name: 'Karpenter', millicores: 1000, memoryMiB: 1024 };
const NEEDS_HOSTS = `Karpenter's ${KARPENTER_REPLICAS} replicas each need a Linux node that Karpenter does not own`;
const HOST_GROUP =
  `a managed or self-managed Linux group with \`minNodes: ${KARPENTER_REPLICAS}\`, ` +
  'no taint but CriticalAddonsOnly, and 1 CPU and 1 GiB free on each node, as on m7i.large';

/** How Karpenter's Helm charts are installed. */
export interface KarpenterControllerOptions {
  /** The repository of the charts `karpenter-crd` and `karpenter`. @default 'oci://public.ecr.aws/karpenter' */
  readonly repository?: string;
  /** The version of both charts: 1.13.0 or later. @default '1.14.1' */
  readonly version?: string;
  /** Set this in a VPC with no way out: Karpenter then calls neither IAM nor the price list. @default false */
  readonly isolatedVpc?: boolean;
  /**
   * A repository, without a tag, that holds a copy of the controller's image with the same digest. `isolatedVpc` needs it.
   * @default - the chart's
   */
  readonly imageRepository?: string;
  /** Further values for the `karpenter` chart. Maps are merged into ours; a list replaces ours. @default {} */
  readonly values?: Readonly<Record<string, unknown>>;
}

export interface KarpenterControllerProps extends KarpenterControllerOptions, PlanProps, CommonProps {
  /** The cluster to install it in. */
  readonly cluster: ClusterReference;
  /** A `HelmProvider` that reaches the cluster. */
  readonly helmProvider: TerraformProvider;
}

export const karpenterControllerFields: Fields<KarpenterControllerOptions> = {
  repository: optional(anyText),
  version: optional(
    orToken(text(/^\d+\.\d+\.\d+(-[\w.-]+)?$/, `Give a full version, such as "${KARPENTER_VERSION}".`)),
  ),
  isolatedVpc: optional(flag),
  imageRepository: optional(anyText),
  values: optional(opaque<Record<string, unknown>>(isMap, "Give a plain object, as in the chart's values.yaml.")),
};

const enter = entry<KarpenterControllerProps>(
  {
    ...karpenterControllerFields,
    ...wiring('plan'),
    cluster: clusterWith('endpoint'),
    helmProvider: providerSchema('helm'),
  },
  { rules: (props) => controllerProblems(props.plan, props) },
);

/**
 * Karpenter's CRDs and controller, with the controller's IAM role and interruption queue. `Karpenter` makes one. If you
 * make it yourself, give its role's name to `Karpenter` as `existingController.roleName`.
 */
export class KarpenterController extends Construct {
  /** The role that the controller's pods assume. */
  readonly role: IamRole;
  /** What the controller may do, apart from passing node roles. */
  readonly policy: IamRolePolicy;
  /** Gives the role to the controller's service account. */
  readonly podIdentityAssociation: EksPodIdentityAssociation;
  /** Where the controller hears of Spot interruptions and maintenance. */
  readonly interruptions: InterruptionQueue;
  /** The Helm release of the CRDs. */
  readonly crdRelease: HelmRelease;
  /** The Helm release of the controller. */
  readonly release: HelmRelease;

  constructor(scope: Construct, id: string, props: KarpenterControllerProps) {
    super(scope, id);
    const { dependsOn } = enter(this, props);
    const { plan, cluster, version = KARPENTER_VERSION, isolatedVpc = false, imageRepository } = props;
    const annotations = Annotations.of(this);
    if (version === KARPENTER_VERSION && minorOf(plan.kubernetesVersion) > LAST_KUBERNETES_MINOR) {
      const message = `Karpenter ${version} supports Kubernetes up to 1.${LAST_KUBERNETES_MINOR}, not ${plan.kubernetesVersion}.`;
      annotations.addWarning(`${message} Set \`controller.version\` to a release that does.`);
    }
    if (mayHaveOtherNodes(plan)) {
      annotations.addWarning(`${NEEDS_HOSTS}, and the plan shows none. The cluster must have ${HOST_GROUP}.`);
    }

    const namePrefix = roleNamePrefix(plan.name, 'karpenter');
    this.interruptions = new InterruptionQueue(this, 'Interruptions', { ...forPart(props), namePrefix });
    const { queue } = this.interruptions;
    // cdktf leaves the id `Default` out of Terraform addresses.
    const identity = new PodIdentityRole(this, 'Default', {
      ...forPart(props),
      namePrefix,
      namespace: NAMESPACE,
      serviceAccount: SERVICE_ACCOUNT,
      statements: controllerPolicy(clusterLocation(this, props), queue.arn).Statement,
    });
    identity.association.dependsOn = dependsOn?.map(dependable);
    this.role = identity.role;
    this.policy = identity.policy as IamRolePolicy;
    this.podIdentityAssociation = identity.association;

    const source = {
      provider: props.helmProvider,
      repository: literal(props.repository ?? 'oci://public.ecr.aws/karpenter'),
      version: literal(version),
    };
    // The controller's chart would install the CRDs once and never upgrade them.
    this.crdRelease = helmRelease(this, 'Crds', {
      ...source,
      // Our releases take over one of the same name. Under a name that nobody else uses, Helm refuses the CRDs of
      // another tool's Karpenter, before the controller's release is touched. A running release keeps its name.
      name: 'karpenter-crd-eks-headroom',
      lifecycle: { ignoreChanges: ['name'] },
      chart: 'karpenter-crd',
      dependsOn,
    });
    const { volume, mount } = tokenVolume();
    const values = {
      replicas: KARPENTER_REPLICAS,
      serviceAccount: { name: SERVICE_ACCOUNT },
      // CoreDNS may be waiting for one of Karpenter's nodes.
      dnsPolicy: 'Default',
      extraVolumes: [volume],
      controller: {
        env: podIdentityEnv(plan),
        extraVolumeMounts: [mount],
        resources: { requests: { cpu: '1', memory: '1Gi' }, limits: { memory: '1Gi' } },
        ...(imageRepository !== undefined && { image: { repository: imageRepository } }),
      },
      settings: {
        clusterName: cluster.name,
        clusterEndpoint: cluster.endpoint,
        interruptionQueue: queue.name,
        isolatedVPC: isolatedVpc,
        // Corrects Karpenter's formula, for each EC2NodeClass that states no max-pods.
        reservedENIs: String(reservedEnis(plan.cni)),
      },
    };
    // A list in the user's values replaces ours. Without our volume, the controller's mount of it would be refused.
    const theirs = props.values?.extraVolumes;
    const userValues = { ...props.values, ...(Array.isArray(theirs) && { extraVolumes: [theirs, volume].flat() }) };
    this.release = helmRelease(this, 'Release', {
      ...source,
      name: 'karpenter',
      chart: 'karpenter',
      skipCrds: true,
      timeout: 600,
      values: [
        encodedValues(this, 'Values', values),
        ...(props.values ? [encodedValues(this, 'UserValues', userValues)] : []),
      ],
      dependsOn: [this.crdRelease, this.policy, this.podIdentityAssociation, ...(dependsOn ?? [])],
    });
  }
}

/** Those of the chart's values that bear on the plan. */
interface PlannedValues {
  readonly settings?: { readonly reservedENIs?: unknown };
  readonly controller?: { readonly resources?: { readonly requests?: unknown } };
}

/** Everything that `KarpenterController` would refuse in its options. */
export function* controllerProblems(plan: ClusterPlan, options: KarpenterControllerOptions = {}): Iterable<Problem> {
  const { version = KARPENTER_VERSION, isolatedVpc, imageRepository, values = {} } = options;
  const { settings, controller } = values as PlannedValues;
  yield* jsonProblems(values, ['values']);
  const [major = 0, minor = 0] = version.split('.').map(Number);
  if (!Token.isUnresolved(version) && (major < 1 || (major === 1 && minor < FIRST_MINOR_WITH_CONNTRACK))) {
    const remedy = `Give 1.${FIRST_MINOR_WITH_CONNTRACK}.0 or later.`;
    yield problem(['version'], `Karpenter ${version} cannot set connection tracking.`, remedy);
  }
  if (isolatedVpc && imageRepository === undefined) {
    const message =
      "It is missing, and with no way out of the VPC, nodes cannot pull Karpenter's image from public.ecr.aws.";
    yield problem(['imageRepository'], message, 'Copy the image to a private ECR repository, and name that here.');
  }
  const groups = Object.values(plan.nodeGroups);
  const reserved = Number(settings?.reservedENIs);
  const short = groups.find(({ placements }) => placements.some((each) => reserved < reservedEnisNeeded(plan, each)));
  if (short) {
    const message = `With ${reserved}, the nodes of group "${short.name}" would admit more pods than they have IPs for.`;
    const remedy = 'Remove it: it follows from cni.customNetworking and cni.podSecurityGroups.';
    yield problem(['values', 'settings', 'reservedENIs'], message, remedy);
  }
  // Each replica needs a node that always runs, and that has room for it unless the user has stated its requests.
  const running = groups.filter(hostsSystemPods);
  const hasOwnRequests = controller?.resources?.requests !== undefined;
  const cramped = running.filter((group) => !hasOwnRequests && !fitsEmptyNode(group, CONTROLLER_POD));
  const hosts = sum(running, (group) => (cramped.includes(group) ? 0 : group.minNodes));
  if (hosts < KARPENTER_REPLICAS && !mayHaveOtherNodes(plan)) {
    const rooms = cramped.map((group) => ` Now, ${describeRoom(group)}.`).join('');
    const orLower = rooms && ' Or state lower requests in `values.controller.resources.requests`.';
    yield problem([], `${NEEDS_HOSTS}, but the plan keeps ${hosts}.`, `Add ${HOST_GROUP}.${rooms}${orLower}`);
  }
}

/** On an existing network, a plan of Karpenter groups alone may describe only a part of the cluster. */
function mayHaveOtherNodes(plan: ClusterPlan): boolean {
  return plan.existingNetwork && Object.values(plan.nodeGroups).every((group) => group.kind === 'karpenter');
}
