import { DeploymentV1 } from '@cdktf/provider-kubernetes/lib/deployment-v1';
import { PriorityClassV1 } from '@cdktf/provider-kubernetes/lib/priority-class-v1';
import type { TerraformProvider } from 'cdktf';
import { Construct } from 'constructs';
import { type ClusterPlan, planSchema, type NodeGroupPlan } from '../../plan/cluster-plan';
import type { Problem } from '../../plan/validation/problems';
import { anyText, type Fields, optional } from '../../plan/validation/schema-parts';
import { PLACEHOLDER_IMAGES, PLACEHOLDER_PRIORITY, placeholderName } from '../../render/spare-nodes';
import { clusterWith, type ClusterReference } from '../cluster/cluster-reference';
import { type CommonProps, entry } from '../common-props';
import { ownKubernetesProvider } from '../providers/kubernetes-provider';
import { literal } from '../terraform/escape';
import { providerSchema, problemIf } from '../validation/check-props';
import { placeholderDeployment } from './placeholder-deployment';

/** The container images of the pods that keep spare nodes free. Nodes with no way out of the VPC need copies in ECR. */
export interface PlaceholderOptions {
  /** A statically linked BusyBox. @default 'public.ecr.aws/docker/library/busybox:1.37.0-musl' */
  readonly linuxImage?: string;
  /** A Windows image that runs until it is stopped. @default 'registry.k8s.io/pause:3.10.2' */
  readonly windowsImage?: string;
}

export interface SpareNodesProps extends PlaceholderOptions, CommonProps {
  /** The result of `planCluster`. */
  readonly plan: ClusterPlan;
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
  {
    ...placeholderFields,
    plan: planSchema,
    group: anyText,
    cluster: clusterWith(),
    kubernetesProvider: optional(providerSchema('kubernetes')),
  },
  { rules: propsProblems, anyRegion: true },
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
  /** The placeholders' `kubernetes_deployment_v1`. */
  readonly deployment: DeploymentV1;

  constructor(scope: Construct, id: string, props: SpareNodesProps) {
    super(scope, id);
    const { dependsOn } = enter(this, props);
    const { plan, cluster, linuxImage = PLACEHOLDER_IMAGES.linux, windowsImage = PLACEHOLDER_IMAGES.windows } = props;
    const group = plan.nodeGroups[props.group] as NodeGroupPlan & Required<Pick<NodeGroupPlan, 'spareNodes'>>;

    const provider = props.kubernetesProvider ?? ownKubernetesProvider(this, cluster, plan.region, props.provider);
    const name = placeholderName(group);
    this.priorityClass = new PriorityClassV1(this, 'PriorityClass', {
      provider,
      dependsOn,
      metadata: { name },
      value: PLACEHOLDER_PRIORITY,
      preemptionPolicy: 'Never',
    });
    const image = literal(group.os === 'windows' ? windowsImage : linuxImage);
    this.deployment = new DeploymentV1(this, 'Deployment', {
      provider,
      dependsOn: [this.priorityClass, ...(dependsOn ?? [])],
      metadata: { name, namespace: 'kube-system' },
      spec: placeholderDeployment(group, group.spareNodes, image),
      // While the group is at its maximum, placeholders stay pending. That must not fail an apply.
      waitForRollout: false,
    });
  }
}

function propsProblems({ plan, group }: SpareNodesProps): Problem[] {
  const message = `The plan has no group ${JSON.stringify(group)} that keeps spare nodes.`;
  return problemIf(
    !plan.nodeGroups[group]?.spareNodes,
    ['group'],
    message,
    'Name a group that has `spareNodes` in the spec.',
  );
}
