import { IamRolePolicy } from '@cdktf/provider-aws/lib/iam-role-policy';
import { dependable, type TerraformProvider } from 'cdktf';
import { Construct } from 'constructs';
import type { ClusterPlan } from '../../plan/cluster-plan';
import type { Problem } from '../../plan/validation/problems';
import { anyText, type Fields, fields, map, optional, type Schema, v } from '../../plan/validation/schema-parts';
import { KEY_STATEMENT_ROOM, launchPolicy, MAX_NODE_ROLES } from '../../render/iam/karpenter-policies';
import { volumeKeyArns } from '../../render/nodes/volumes';
import { problem, providerSchema, under } from '../checks';
import { type CommonProps, entry } from '../common-props';
import { Guard } from '../guard/guard';
import { namedGroupProblems } from '../nodes/node-option-problems';
import { kubernetesAccess, providerAlias } from '../providers/kubernetes-access';
import { literal } from '../terraform/escape';
import { type ClusterReference, clusterWith, forPart, type GuardOptions, type SubnetProps, wiring } from '../wiring';
import { loadHelm } from './helm';
import {
  controllerProblems,
  KarpenterController,
  karpenterControllerFields,
  type KarpenterControllerOptions,
} from './karpenter-controller';
import {
  KarpenterGroup,
  karpenterGroupFields,
  type KarpenterGroupOptions,
  karpenterGroupProblems,
} from './karpenter-group';

/** What only a deployment needs to know about Karpenter. The rest comes from the plan. */
export interface KarpenterOptions {
  /** How to install the CRDs and the controller. @default - version 1.14.1 from Karpenter's own registry */
  readonly controller?: KarpenterControllerOptions;
  /** Set this where Karpenter 1.13 or later runs already: only pools and node roles are made. @default - install it */
  readonly existingController?: ExistingKarpenter;
  /** The options of each Karpenter group, by the group's name. @default {} */
  readonly groupOptions?: Readonly<Record<string, KarpenterGroupOptions>>;
  /** A `HelmProvider` that reaches the cluster. @default - one that signs in with `aws eks get-token` */
  readonly helmProvider?: TerraformProvider;
}

/** A Karpenter controller that something else installed. */
export interface ExistingKarpenter {
  /** The controller's IAM role, which is then allowed to pass the node roles. @default - you grant `iam:PassRole` */
  readonly roleName?: string;
}

export interface KarpenterProps extends KarpenterOptions, GuardOptions, SubnetProps, CommonProps {
  /**
   * The cluster to install it in. If this stack makes any of these, put them in `dependsOn`: the Pod Identity agent,
   * the CNI, the nodes for the controller, the routes out of the VPC, Terraform's own access, and CoreDNS.
   */
  readonly cluster: ClusterReference;
}

// An entry that is undefined stands for no options, as in `nodeOptions`.
const groupOptionsSchema = v.optional(fields(karpenterGroupFields)) as Schema<KarpenterGroupOptions>;

export const karpenterOptionsFields: Fields<KarpenterOptions> = {
  controller: optional(fields(karpenterControllerFields)),
  existingController: optional(fields<ExistingKarpenter>({ roleName: optional(anyText) })),
  groupOptions: optional(map(v.string(), groupOptionsSchema)),
  helmProvider: optional(providerSchema('helm')),
};

const enter = entry<KarpenterProps>(
  {
    ...karpenterOptionsFields,
    ...wiring('plan', 'subnetIds', 'confirm'),
    cluster: clusterWith('endpoint', 'certificateAuthority', 'securityGroupId'),
  },
  { rules: karpenterProblems },
);

/**
 * Karpenter, and the NodePools and EC2NodeClasses of every Karpenter group in the plan.
 *
 * @example
 * const plan = planCluster(spec);
 * const cluster = ControlPlane.fromExisting(stack, 'Cluster', { plan });
 * new Karpenter(stack, 'Karpenter', { plan, cluster, groupOptions: { batch: { consolidationPolicy: 'WhenEmpty' } } });
 */
export class Karpenter extends Construct {
  /** The controller that it installed. Absent with `existingController`. */
  readonly controller?: KarpenterController;
  /** The Helm provider of its releases: yours, or the one that it made. */
  readonly helmProvider: TerraformProvider;
  /** The Karpenter groups, by name. */
  readonly groups: Readonly<Record<string, KarpenterGroup>> = {};
  private readonly nodeRoleArns = new Set<string>();
  private readonly keyArns = new Set<string>();
  private passRole?: IamRolePolicy;

  constructor(
    scope: Construct,
    id: string,
    private readonly props: KarpenterProps,
  ) {
    super(scope, id);
    enter(this, props);
    const { plan, cluster, provider, dependsOn } = props;
    const { HelmProvider } = loadHelm(this);
    Guard.of(this, props).watchName(this);

    // Aliased, so that it never becomes the default for the stack's other releases.
    this.helmProvider =
      props.helmProvider ??
      new HelmProvider(this, 'Helm', {
        alias: providerAlias(this),
        kubernetes: kubernetesAccess(this, cluster, plan.region, provider),
      });
    if (!props.existingController) {
      this.controller = new KarpenterController(this, 'Controller', {
        ...forPart(props),
        ...props.controller,
        dependsOn,
        helmProvider: this.helmProvider,
      });
    }
    for (const name of karpenterGroups(plan)) this._addGroup(plan, name, props.groupOptions?.[name]);
  }

  /** Lets the controller pass the node roles to EC2, and use the volumes' KMS keys. Absent without a group, or a role to attach it to. */
  get passRolePolicy(): IamRolePolicy | undefined {
    return this.passRole;
  }

  /** Builds a group that was added to the plan later. @internal */
  _addGroup(plan: ClusterPlan, name: string, options: KarpenterGroupOptions = {}): KarpenterGroup {
    const group = new KarpenterGroup(this, name, {
      ...forPart(this.props),
      ...options,
      plan,
      dependsOn: this.props.dependsOn,
      group: name,
      tags: { ...this.props.tags, ...options.tags },
      helmProvider: this.helmProvider,
    });
    Object.assign(this.groups, { [name]: group });
    this.allowLaunching(group, options);
    return group;
  }

  /** Lets the controller launch nodes with the group's role and keys, and makes its pools wait for that. */
  private allowLaunching({ nodeRole, release }: KarpenterGroup, options: KarpenterGroupOptions): void {
    const { plan, provider, existingController } = this.props;
    const role = this.controller?.role.name ?? existingController?.roleName;
    if (role === undefined) return;
    this.nodeRoleArns.add(options.roleArn ?? (nodeRole?.role.arn as string));
    for (const key of volumeKeyArns(options)) this.keyArns.add(key);
    const policy = literal(JSON.stringify(launchPolicy(plan.region, [...this.nodeRoleArns], [...this.keyArns])));
    // A prefix, since other stacks may add their own to the same role.
    const config = { provider, namePrefix: 'pass-node-roles-', role: literal(role), policy };
    this.passRole ??= new IamRolePolicy(this, 'PassRole', config);
    this.passRole.policy = policy;
    const first = [this.passRole, ...(this.controller ? [this.controller.release] : [])];
    release.dependsOn = [...first.map(dependable), ...(release.dependsOn ?? [])];
  }
}

const karpenterGroups = ({ nodeGroups }: ClusterPlan): string[] =>
  Object.keys(nodeGroups).filter((name) => nodeGroups[name]?.kind === 'karpenter');

function* karpenterProblems(props: KarpenterProps): Iterable<Problem> {
  const { plan, tags, controller, existingController, groupOptions = {} } = props;
  const names = karpenterGroups(plan);
  for (const name of new Set([...Object.keys(groupOptions), ...names])) {
    const nodes = { ...groupOptions[name], tags: { ...tags, ...groupOptions[name]?.tags }, plan, group: name };
    yield* under(['groupOptions', name], namedGroupProblems(nodes, 'Karpenter', karpenterGroupProblems, []));
  }
  const both = '`controller` installs Karpenter, and `existingController` does not.';
  if (!existingController) yield* under(['controller'], controllerProblems(plan, controller));
  else if (controller) yield problem(['existingController'], both, 'Give one of them.');
  if (existingController && existingController.roleName === undefined) return;
  yield* under(['groupOptions'], nodeRoleCountProblems(names.map((name) => groupOptions[name] ?? {})));
}

/** The controller's IAM policy names the node role and the volumes' keys of each of these groups. */
export function* nodeRoleCountProblems(groups: readonly KarpenterGroupOptions[]): Iterable<Problem> {
  const count = new Set(groups.map(({ roleArn }, index) => roleArn ?? index)).size;
  const keys = new Set(groups.flatMap(volumeKeyArns)).size;
  const room = MAX_NODE_ROLES - (keys > 0 ? keys + KEY_STATEMENT_ROOM : 0);
  const beside = keys > 0 ? " beside the volumes' KMS keys" : '';
  const message = `The controller's IAM policy has room for ${room} node roles${beside}, not ${count}.`;
  if (count > room) yield problem([], message, 'Have some groups share a `roleArn`.');
}
