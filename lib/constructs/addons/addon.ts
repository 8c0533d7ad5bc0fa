import type { EksAddon } from '@cdktf/provider-aws/lib/eks-addon';
import { StorageClassV1 } from '@cdktf/provider-kubernetes/lib/storage-class-v1';
import { Annotations, type ITerraformDependable, type TerraformProvider } from 'cdktf';
import { Construct } from 'constructs';
import type { ClusterPlan } from '../../plan/cluster-plan';
import { addonDaemonSets, stockHostNetworkPods } from '../../plan/formulas';
import { formatList } from '../../plan/util/format';
import type { Problem } from '../../plan/validation/problems';
import {
  either,
  fields,
  type Fields,
  flag,
  list,
  optional,
  orToken,
  text,
  v,
} from '../../plan/validation/schema-parts';
import {
  addonValues,
  DNS_ADDON,
  EBS_ADDON,
  externalDnsStatements,
  knownAddon,
  misspeltAddon,
  similarAddon,
} from '../../render/addons';
import { roleNamePrefix } from '../../render/iam/cluster-policies';
import { perStack, problem, warnAtSynth } from '../checks';
import { type CommonProps, entry, portable } from '../common-props';
import {
  podIdentityFields,
  type PodIdentityOptions,
  PodIdentityRole,
  podRole,
  type PodRole,
} from '../iam/pod-identity-role';
import { awsPolicyArns } from '../iam/role';
import { partitionOf } from '../providers/aws-provider';
import { kubernetesProviderOf } from '../providers/kubernetes-access';
import { Lookup } from '../terraform/blocks';
import { type ClusterReference, forPart, type PlanProps, wiring } from '../wiring';
import { type AddonSettings, addonSettingsFields, configuredAddon } from './eks-addon';

/** How to install one EKS add-on. */
export interface AddonOptions extends AddonSettings {
  /**
   * The role of its service account. For an add-on that the library knows, these policies add to its own. `false`
   * makes no role, as when you make a narrower one yourself.
   * @default - the role that a known add-on needs, and none for any other
   */
  readonly identity?: Partial<PodIdentityOptions> | false;
  /** For `external-dns`, which needs it: the Route 53 hosted zones whose records it may change. Ids may be tokens. @default - none */
  readonly hostedZoneIds?: readonly string[];
  /** For `aws-ebs-csi-driver`: makes `gp3`, an encrypted StorageClass, the cluster's default. @default false */
  readonly defaultStorageClass?: boolean;
}

export interface AddonProps extends AddonOptions, PlanProps, CommonProps {
  /** The cluster. If this stack makes its nodes, CoreDNS or Pod Identity agent, put them in `dependsOn`. */
  readonly cluster: ClusterReference;
  /** The add-on's name in EKS, such as `'metrics-server'`. */
  readonly name: string;
  /** The provider for `defaultStorageClass`. @default - one of its own, which signs in with the AWS CLI */
  readonly kubernetesProvider?: TerraformProvider;
}

export type NamedAddon = AddonOptions & { readonly name: string };

export const addonNameSchema = v.pipe(
  text(
    /^[a-z0-9][a-z0-9_-]*$/,
    "Give the add-on's name in EKS, such as 'metrics-server'. `aws eks describe-addon-versions` lists them.",
  ),
  v.check(
    (name) => !misspeltAddon(name),
    ({ input }) => `Its name in EKS is '${misspeltAddon(input)}'.`,
  ),
);

const identitySchema = either(
  (input) => typeof input !== 'object',
  v.literal(false, 'Give a map with the service account and its policies, or false for no role.'),
  fields<Partial<PodIdentityOptions>>({
    ...podIdentityFields,
    namespace: optional(podIdentityFields.namespace),
    serviceAccount: optional(podIdentityFields.serviceAccount),
  }),
);

export const addonFields: Fields<AddonOptions> = {
  ...addonSettingsFields,
  identity: optional(identitySchema),
  hostedZoneIds: optional(list(orToken(text(/^Z[A-Z0-9]+$/, 'Give an id like Z0123456789ABCDEFGHIJ.')))),
  defaultStorageClass: optional(flag),
};

const enter = entry<AddonProps>(
  {
    ...addonFields,
    ...wiring('plan', 'cluster', 'kubernetesProvider'),
    name: v.pipe(addonNameSchema, v.notValue('vpc-cni', "Install it with VpcCni, which gives it the plan's settings.")),
  },
  { rules: addonProblems },
);

export function* addonProblems({ name, identity, defaultStorageClass, hostedZoneIds }: NamedAddon): Iterable<Problem> {
  if (defaultStorageClass && name !== EBS_ADDON) {
    yield problem(['defaultStorageClass'], `It is for ${EBS_ADDON}.`, 'Remove it.');
  }
  const needsZones = name === DNS_ADDON && identity !== false;
  if (needsZones && !hostedZoneIds) {
    const message = `It is missing, and ${DNS_ADDON} may change only the hosted zones that you name.`;
    yield problem(['hostedZoneIds'], message, 'Add their ids. `aws route53 list-hosted-zones` lists them.');
  } else if (!needsZones && hostedZoneIds) {
    yield problem(['hostedZoneIds'], `It is for the role that the library makes for ${DNS_ADDON}.`, 'Remove it.');
  }
  if (!identity || knownAddon(name).identity) return;
  for (const key of ['namespace', 'serviceAccount'] as const) {
    if (!identity[key]) yield problem(['identity', key], `The library does not know it for ${name}.`, 'Add it.');
  }
}

/**
 * Any EKS add-on, with its version, values and role. A common one needs only its name.
 *
 * @example
 * new Addon(stack, 'Ebs', { plan, cluster, name: 'aws-ebs-csi-driver', defaultStorageClass: true });
 */
export class Addon extends Construct {
  /** The `aws_eks_addon`. */
  readonly addon: EksAddon;
  /** The role of its service account. Absent if it has none. */
  readonly identity?: PodRole;
  /** Present with `defaultStorageClass: true`. */
  readonly storageClass?: StorageClassV1;
  /** What must be waited for by anything that uses the add-on. */
  readonly dependables: readonly ITerraformDependable[];

  constructor(scope: Construct, id: string, props: AddonProps) {
    super(scope, id);
    const { dependsOn = [] } = enter(this, props);
    const { plan, name } = props;
    const meant = similarAddon(name);
    if (meant) Annotations.of(this).addWarning(`The library knows no add-on ${name}. Did you mean '${meant}'?`);

    const account = accountOf(props);
    const known = knownAddon(name).identity;
    // Pods that start just after a separate association was made may get no credentials, so the add-on makes its own
    // where it can. EKS takes that only for the service account that it knows the add-on to have.
    const isOwn = known && account?.namespace === known.namespace && account.serviceAccount === known.serviceAccount;
    const role = account && {
      ...forPart(props),
      ...account,
      ...policiesOf(this, props),
      namePrefix: roleNamePrefix(plan.name, name),
    };
    const identity =
      role && (isOwn ? podRole(new Construct(this, 'Identity'), role) : new PodIdentityRole(this, 'Identity', role));
    this.identity = identity;
    this.addon = configuredAddon(this, 'Addon', {
      ...props,
      values: addonValues(plan, name, props.tags, props.values),
      dependsOn: [...dependsOn, ...(identity?.dependables ?? [])],
    });
    if (isOwn && identity) {
      this.addon.putPodIdentityAssociation([{ serviceAccount: known.serviceAccount, roleArn: identity.role.arn }]);
    }
    if (props.defaultStorageClass) {
      this.storageClass = new StorageClassV1(this, 'StorageClass', {
        metadata: { name: 'gp3', annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' } },
        storageProvisioner: 'ebs.csi.aws.com',
        parameters: { type: 'gp3', encrypted: 'true' },
        // A volume belongs to one zone, so it is made only once its pod has a node.
        volumeBindingMode: 'WaitForFirstConsumer',
        allowVolumeExpansion: true,
        provider: kubernetesProviderOf(this, props),
        dependsOn: [this.addon, ...dependsOn],
      });
    }
    this.dependables = portable([this.addon, this.storageClass]);
    warnOfUncountedDaemons(this, props._latestPlan ?? (() => plan), name);
  }
}

/** The service account that gets a role, if one does. */
export function accountOf({ name, identity }: NamedAddon): { namespace: string; serviceAccount: string } | undefined {
  if (identity === false) return undefined;
  const known = knownAddon(name).identity;
  const { namespace = known?.namespace, serviceAccount = known?.serviceAccount } = identity ?? {};
  return namespace && serviceAccount ? { namespace, serviceAccount } : undefined;
}

/** What the add-on is known to need, and then the user's policies. */
function policiesOf(scope: Construct, props: AddonProps): Pick<PodIdentityOptions, 'policyArns' | 'statements'> {
  const { name, provider } = props;
  const own = props.identity || {};
  const known = knownAddon(name).identity;
  const arns = awsPolicyArns(scope, known?.awsPolicies ?? [], provider);
  if (known?.policyByName) {
    const policy = new Lookup(scope, 'AwsPolicy', 'aws_iam_policy', { query: { name: known.policyByName }, provider });
    arns[known.policyByName] = policy.getStringAttribute('arn');
  }
  const dns = props.hostedZoneIds && externalDnsStatements(partitionOf(scope, provider), props.hostedZoneIds);
  return { policyArns: { ...arns, ...own.policyArns }, statements: [...(dns ?? []), ...(own.statements ?? [])] };
}

/** The add-ons with DaemonSets of each cluster in a stack, by the cluster's name. */
const installed = perStack(() => new Map<string, string[]>());

/**
 * Says which `daemons` line the spec needs for its add-ons. The construct does not change the spec itself, because the
 * command and the lock must get the same numbers from it. It waits for synth, to give one line for all the add-ons.
 */
function warnOfUncountedDaemons(scope: Construct, plan: () => ClusterPlan, addonName: string): void {
  if (addonDaemonSets([addonName]).length + addonDaemonSets([addonName], 'podNetwork').length === 0) return;
  const names = installed(scope).get(plan().name) ?? [];
  installed(scope).set(plan().name, names);
  if (names.push(addonName) === 1) warnAtSynth(scope, () => daemonWarning(plan(), names));
}

function daemonWarning(plan: ClusterPlan, names: readonly string[]): string | undefined {
  // The roles of add-ons need the agent, so it is there too.
  const addons = [...new Set(['eks-pod-identity-agent', ...names])];
  const needed = {
    hostNetwork: stockHostNetworkPods('al2023') + addonDaemonSets(addons).length,
    podNetwork: addonDaemonSets(addons, 'podNetwork').length,
  };
  const short = Object.values(plan.nodeGroups).filter(
    ({ os, daemons }) =>
      os !== 'windows' && (daemons.hostNetwork < needed.hostNetwork || daemons.podNetwork < needed.podNetwork),
  );
  if (short.length === 0) return undefined;
  const most = (key: keyof typeof needed): number => Math.max(needed[key], ...short.map(({ daemons }) => daemons[key]));
  return (
    `The plan does not count the DaemonSets of ${names.join(', ')} on the nodes of ${formatList(short.map(({ name }) => name))}. ` +
    `Set \`daemons: { hostNetwork: ${most('hostNetwork')}, podNetwork: ${most('podNetwork')} }\` in the spec, and in ` +
    'any of those groups that has its own. That includes aws-node, kube-proxy and the Pod Identity agent.'
  );
}
