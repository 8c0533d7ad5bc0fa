import type { EksPodIdentityAssociation } from '@cdktf/provider-aws/lib/eks-pod-identity-association';
import type { IamRole } from '@cdktf/provider-aws/lib/iam-role';
import type { IamRolePolicy } from '@cdktf/provider-aws/lib/iam-role-policy';
import { Annotations, dependable, type TerraformProvider } from 'cdktf';
import { Construct } from 'constructs';
import { roleNamePrefix } from '../../render/iam/cluster-policies';
import { controllerPolicy } from '../../render/iam/karpenter-policies';
import {
  controllerValues,
  KARPENTER_SERVICE_ACCOUNT,
  keepingTokenVolume,
} from '../../render/karpenter/controller-values';
import { providerSchema } from '../checks';
import { type CommonProps, entry } from '../common-props';
import { PodIdentityRole } from '../iam/pod-identity-role';
import { NAMESPACE } from '../kubernetes-objects';
import { InterruptionQueue } from '../nodes/interruption-queue';
import { clusterLocation } from '../providers/aws-provider';
import { encodedValues, literal } from '../terraform/escape';
import { type ClusterReference, clusterWith, forPart, type PlanProps, wiring } from '../wiring';
import { helmRelease } from './helm';
import type { HelmRelease } from './helm-release';
import { KARPENTER_VERSION, karpenterControllerFields, type KarpenterControllerOptions } from './karpenter-options';
import { controllerProblems, controllerWarnings } from './karpenter-problems';

export interface KarpenterControllerProps extends KarpenterControllerOptions, PlanProps, CommonProps {
  /** The cluster to install it in. */
  readonly cluster: ClusterReference;
  /** A `HelmProvider` that reaches the cluster. */
  readonly helmProvider: TerraformProvider;
}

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
    const common = enter(this, props);
    const { plan, cluster, version = KARPENTER_VERSION, isolatedVpc = false, imageRepository } = props;
    for (const warning of controllerWarnings(plan, version)) Annotations.of(this).addWarning(warning);
    const { dependsOn = [] } = common;

    const namePrefix = roleNamePrefix(plan.name, 'karpenter');
    this.interruptions = new InterruptionQueue(this, 'Interruptions', { ...forPart(props), namePrefix });
    const { queue } = this.interruptions;
    // cdktf leaves the id `Default` out of Terraform addresses.
    const identity = new PodIdentityRole(this, 'Default', {
      ...forPart(props),
      namePrefix,
      namespace: NAMESPACE,
      serviceAccount: KARPENTER_SERVICE_ACCOUNT,
      statements: controllerPolicy(clusterLocation(this, props), queue.arn).Statement,
    });
    identity.association.dependsOn = common.dependsOn?.map(dependable);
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
      dependsOn: common.dependsOn,
    });
    const settings = {
      clusterName: cluster.name,
      clusterEndpoint: cluster.endpoint,
      interruptionQueue: queue.name,
      isolatedVPC: isolatedVpc,
    };
    this.release = helmRelease(this, 'Release', {
      ...source,
      name: 'karpenter',
      chart: 'karpenter',
      skipCrds: true,
      timeout: 600,
      values: [
        encodedValues(this, 'Values', controllerValues(plan, settings, imageRepository)),
        ...(props.values ? [encodedValues(this, 'UserValues', keepingTokenVolume(props.values))] : []),
      ],
      dependsOn: [this.crdRelease, this.policy, this.podIdentityAssociation, ...dependsOn],
    });
  }
}
