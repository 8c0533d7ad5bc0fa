import type { EksAddon } from '@cdktf/provider-aws/lib/eks-addon';
import type { ITerraformDependable, TerraformProvider } from 'cdktf';
import { Construct } from 'constructs';
import type { Problem } from '../../plan/validation/problems';
import { anyText, type Fields, oneOf, optional } from '../../plan/validation/schema-parts';
import { cniAddonValues, extraCniValuesSchema, multiNicProblems } from '../../render/cni-values';
import { problem, warnOf } from '../checks';
import { type CommonProps, entry, portable } from '../common-props';
import { checkSubnets, podSubnetIds } from '../network/subnet-check';
import { kubernetesProviderOf } from '../providers/kubernetes-access';
import { type ClusterReference, forPart, type SubnetProps, wiring } from '../wiring';
import { AwsNodeSettings } from './aws-node-settings';
import { adoptCniAddon, checkTargetsLeft, createCniAddon } from './cni-addon';

/**
 * - `create-addon`: the cluster has no vpc-cni add-on yet.
 * - `adopt-addon`: it has one, which is imported.
 * - `self-managed`: aws-node comes from a manifest or a chart, and only its settings are changed.
 * - `stated`: nothing is touched, and the spec's `cni` says how it is set.
 */
export type VpcCniMode = 'create-addon' | 'adopt-addon' | 'self-managed' | 'stated';

/** What only a deployment needs to know about the CNI. Its IP settings come from the plan. */
export interface VpcCniOptions {
  /** Further add-on values, such as `{ enableNetworkPolicy: 'true' }`. None may be one that the plan sets. @default {} */
  readonly values?: Readonly<Record<string, unknown>>;
  /**
   * The add-on stays at the version that was newest at the first apply. To take the newest again, set or change this
   * text: a date such as `'2027-01'` suits. A new Kubernetes version also takes the newest. `cni.version` wins over it,
   * and an adopted add-on keeps its own.
   * @default - only a new Kubernetes version renews the CNI
   */
  readonly keepVersion?: string;
}

export interface VpcCniProps extends VpcCniOptions, SubnetProps, CommonProps {
  /** The cluster whose CNI this is. */
  readonly cluster: ClusterReference;
  /** How the settings reach aws-node. @default 'create-addon' */
  readonly mode?: VpcCniMode;
  /** Reaches aws-node, in the modes `adopt-addon` and `self-managed`, and in `stated` under `cni.perGroup`. @default - one of its own, which signs in with the AWS CLI */
  readonly kubernetesProvider?: TerraformProvider;
}

export const vpcCniFields: Fields<VpcCniOptions> = {
  values: optional(extraCniValuesSchema),
  keepVersion: optional(anyText),
};

const enter = entry<VpcCniProps>(
  {
    ...vpcCniFields,
    ...wiring('plan', 'cluster', 'subnetIds', 'kubernetesProvider'),
    mode: optional(oneOf(['create-addon', 'adopt-addon', 'self-managed', 'stated'])),
  },
  { rules: vpcCniProblems },
);

/**
 * Gives aws-node the settings that the plan's numbers rest on.
 *
 * @example
 * const cluster = ControlPlane.fromExisting(stack, 'Cluster', { plan });
 * const cni = new VpcCni(stack, 'Cni', { plan, cluster, mode: 'adopt-addon' });
 * new NodeGroup(stack, 'Workers', { plan, cluster, group: 'workers', dependsOn: cni.dependables });
 */
export class VpcCni extends Construct {
  /** The `vpc-cni` add-on, in the two add-on modes. */
  readonly addon?: EksAddon;
  /** The changes to aws-node, in `self-managed` mode. */
  readonly settings?: AwsNodeSettings;
  /** What nodes must wait for. */
  readonly dependables: readonly ITerraformDependable[];

  constructor(scope: Construct, id: string, props: VpcCniProps) {
    super(scope, id);
    const common = enter(this, props);
    const { plan, mode = 'create-addon' } = props;
    warnOf(this, `The CNI of ${plan.name}`, multiNicProblems('warning', plan, props.values));

    if (mode === 'stated') {
      this.dependables = portable([...(props.dependsOn ?? []), checkTargetsLeft(this, props, [])]);
      return;
    }
    const dependsOn = [...(common.dependsOn ?? []), ...checkSubnets(this, props)];
    if (mode === 'self-managed') {
      const kubernetesProvider = kubernetesProviderOf(this, props);
      this.settings = new AwsNodeSettings(this, 'Settings', { ...forPart(props), kubernetesProvider, dependsOn });
      const { env, windows } = this.settings;
      this.dependables = portable([env, windows, checkTargetsLeft(this, props, [env])]);
      return;
    }
    const values = cniAddonValues(plan.cni, plan.region, podSubnetIds(this, props), props.values);
    const isAdopted = mode === 'adopt-addon';
    this.addon = (isAdopted ? adoptCniAddon : createCniAddon)(this, { ...props, values, dependsOn });
    this.dependables = portable([this.addon, isAdopted ? checkTargetsLeft(this, props, [this.addon]) : undefined]);
  }
}

export function* vpcCniProblems({ plan, mode, values }: Omit<VpcCniProps, 'cluster'>): Iterable<Problem> {
  yield* multiNicProblems('error', plan, values);
  if (values && (mode === 'self-managed' || mode === 'stated')) {
    yield problem(['values'], `They are for the add-on, and mode "${mode}" has none.`, 'Remove them.');
  }
  if (mode === 'stated' && plan.cni.tuning && !plan.cni.perGroup && Object.keys(plan.cni.targets).length > 0) {
    const message = '"stated" changes nothing, but the plan counts on warm targets that the planner chose.';
    yield problem(['mode'], message, "State the cluster's real ones in `cni`: for AWS's defaults, `warmEniTarget: 1`.");
  }
}
