import { CloudwatchLogGroup } from '@cdktf/provider-aws/lib/cloudwatch-log-group';
import type { EksAddon } from '@cdktf/provider-aws/lib/eks-addon';
import { EksCluster } from '@cdktf/provider-aws/lib/eks-cluster';
import { IamOpenidConnectProvider } from '@cdktf/provider-aws/lib/iam-openid-connect-provider';
import type { IamRole } from '@cdktf/provider-aws/lib/iam-role';
import type { SecurityGroupRule } from '@cdktf/provider-aws/lib/security-group-rule';
import { Annotations, type ITerraformDependable, type TerraformProvider, TerraformStack } from 'cdktf';
import { Construct } from 'constructs';
import type { ClusterPlan, SubnetPlan } from '../../plan/cluster-plan';
import { REFUSED_ZONE_IDS } from '../../plan/formulas';
import { formatList } from '../../plan/util/format';
import { fields, optional } from '../../plan/validation/schema-parts';
import { AccessEntry } from '../access/access-entry';
import { allowPrivateAccess, endpointLifecycle } from '../access/api-access';
import { ClusterAdmins } from '../access/cluster-admins';
import { configuredAddon, type CoreAddonName, type CoreAddons, coreAddonsSchema } from '../addons/eks-addon';
import { checkProps, constructError } from '../checks';
import { type Common, commonFields, type CommonProps, entry, portable } from '../common-props';
import { Guard } from '../guard/guard';
import { mapValues } from '../keyed';
import { checkSubnets, subnetIdOf } from '../network/subnet-check';
import { condition, Lookup } from '../terraform/blocks';
import { literal } from '../terraform/escape';
import { type ClusterReference, forPart, type GuardOptions, type SubnetProps, wiring } from '../wiring';
import { adoptAddon, adoptCluster, presentCluster, warnOfPlainImport } from './adopt';
import { checkSameRole, newClusterRole } from './cluster-role';
import { controlPlaneFields, type ControlPlaneOptions, controlPlaneProblems, LOG_TYPES } from './control-plane-options';
import { type ExistingClusterProps, lookUpCluster, referenceTo } from './existing-cluster';

export interface ControlPlaneProps extends ControlPlaneOptions, GuardOptions, SubnetProps, CommonProps {
  /** The versions and values of CoreDNS, kube-proxy and the Pod Identity agent. @default {} */
  readonly addons?: CoreAddons;
}

const enter = entry<ControlPlaneProps>(
  { ...controlPlaneFields, ...wiring('plan', 'subnetIds', 'confirm'), addons: optional(coreAddonsSchema) },
  { rules: controlPlaneProblems },
);

const SECOND_OIDC_PROVIDER =
  '`oidcProvider` makes a new IAM OIDC provider, and the apply fails if the adopted cluster has one already. If ' +
  '`aws iam list-open-id-connect-providers` shows its issuer, leave the option out and use that ARN.';

const nodesSchema = fields<{ nodes?: CommonProps['dependsOn'] }>({ nodes: commonFields.dependsOn });

/**
 * An EKS cluster without a CNI, so that no node ever starts with the wrong settings. The order that works in one
 * apply is: this, `VpcCni`, the nodes, `addCoreDns`, the autoscalers.
 *
 * @example
 * const vpc = new SizedVpc(stack, 'Vpc', { plan });
 * const controlPlane = new ControlPlane(stack, 'ControlPlane', { plan, subnetIds: vpc.subnetIds });
 */
export class ControlPlane extends Construct {
  /** Looks up a cluster that this stack did not make, by the plan's name. */
  static fromExisting(scope: Construct, id: string, props: ExistingClusterProps): ClusterReference {
    return lookUpCluster(scope, id, props);
  }

  /** The `aws_eks_cluster`. */
  readonly cluster: EksCluster;
  /** The role under which EKS runs the cluster. Absent with `roleArn` or `adopt`: `cluster.roleArn` has its ARN. */
  readonly role?: IamRole;
  /** Receives the logs of `logTypes`. Absent with `adopt`. */
  readonly logGroup?: CloudwatchLogGroup;
  /** The administrators' access entries. */
  readonly admins: ClusterAdmins;
  /** The entries of `access`, by name. */
  readonly access: Readonly<Record<string, AccessEntry>>;
  /** Present with `oidcProvider: true`. Its `arn` is the principal in a role's trust policy. */
  readonly oidcProvider?: IamOpenidConnectProvider;
  /** Opens the private endpoint to `privateAccessCidrs`. Absent when only nodes may reach it. */
  readonly privateAccessRule?: SecurityGroupRule;
  /** The `kube-proxy` add-on. */
  readonly kubeProxy: EksAddon;
  /** The `eks-pod-identity-agent` add-on. */
  readonly podIdentityAgent: EksAddon;
  /** For the `cluster` prop of the other constructs. */
  readonly reference: ClusterReference;
  /** What nodes and Kubernetes resources must wait for: the two add-ons, and the administrators' access. */
  readonly dependables: readonly ITerraformDependable[];

  constructor(
    scope: Construct,
    id: string,
    private readonly props: ControlPlaneProps,
  ) {
    super(scope, id);
    const common = enter(this, props);
    const { plan, provider, roleArn, adopt } = props;

    if (adopt) {
      const present = presentCluster(this, plan, provider);
      this.cluster = this.buildCluster(present.getStringAttribute('role_arn'), common);
      adoptCluster(this.cluster, present, props);
    } else {
      // If EKS made the log group itself, it would keep its logs for ever and outlive the cluster.
      const logs = { name: `/aws/eks/${plan.name}/cluster`, retentionInDays: props.logRetentionDays ?? 365 };
      this.logGroup = new CloudwatchLogGroup(this, 'Logs', { ...common, ...logs });
      if (roleArn) {
        const dependsOn = [...(common.dependsOn ?? []), checkSameRole(this, plan, roleArn, provider), this.logGroup];
        this.cluster = this.buildCluster(literal(roleArn), { ...common, dependsOn });
      } else {
        const { role, policies } = newClusterRole(this, props, common);
        this.role = role;
        this.cluster = this.buildCluster(role.arn, { ...common, dependsOn: [...policies, this.logGroup] });
      }
      warnOfPlainImport(this, this.cluster);
    }
    const guard = Guard.of(this, props);
    // Terraform's prevent_destroy and EKS's deletion protection keep an adopted cluster.
    if (!adopt) guard.watchCluster(this, plan, this.cluster);
    this.reference = referenceTo(this.cluster, plan);

    this.privateAccessRule = allowPrivateAccess(this, this.reference.securityGroupId, props);
    // Whoever adopts a cluster usually has an entry already, and EKS refuses a second.
    const { admins, creatorIsAdmin = !adopt } = props;
    const part = forPart({ ...props, cluster: this.reference });
    this.admins = new ClusterAdmins(this, 'Admins', { ...part, admins, creatorIsAdmin });
    this.access = mapValues(props.access ?? {}, (options, name) => {
      const access = new AccessEntry(this, `access-${name}`, { ...part, ...options });
      access.entry.lifecycle = this.admins._notTheCreator('access', name, options.principalArn);
      return access;
    });
    if (props.oidcProvider) {
      this.oidcProvider = new IamOpenidConnectProvider(this, 'Oidc', {
        url: this.cluster.identity.get(0).oidc.get(0).issuer,
        clientIdList: ['sts.amazonaws.com'],
        provider,
        tags: common.tags,
      });
      // IAM takes one provider for an issuer, and terraform-aws-modules/eks makes one by default.
      if (adopt) Annotations.of(this.oidcProvider).addWarning(SECOND_OIDC_PROVIDER);
    }
    this.kubeProxy = this.addon(this, 'kube-proxy');
    this.podIdentityAgent = this.addon(this, 'eks-pod-identity-agent');
    this.dependables = portable([
      this.kubeProxy,
      this.podIdentityAgent,
      ...[this.admins.creator, ...Object.values(this.admins.named)].map((admin) => admin?.policyAssociation),
      this.privateAccessRule,
    ]);
  }

  /**
   * Adds CoreDNS, which never becomes ready without a node.
   * @param nodes The `dependables` of a Linux group with at least one node, and no taint but `CriticalAddonsOnly`.
   * @param scope Where the nodes are in another stack, a construct of that stack.
   */
  addCoreDns(nodes: readonly ITerraformDependable[], scope: Construct = this): EksAddon {
    checkProps(this, nodesSchema, { nodes });
    const inOtherStack = TerraformStack.of(scope) !== TerraformStack.of(this);
    if (inOtherStack && this.props.provider?.alias) {
      throw constructError(
        this,
        'a provider alias belongs to one stack. Make the coredns add-on in the other yourself.',
      );
    }
    return this.addon(scope, 'coredns', nodes);
  }

  private buildCluster(roleArn: string, common: Common): EksCluster {
    const { plan, provider, kmsKeyArn, subnetIds, logTypes, publicAccess = true, publicAccessCidrs } = this.props;
    return new EksCluster(this, 'Cluster', {
      ...common,
      name: plan.name,
      version: plan.kubernetesVersion,
      roleArn,
      // Removing `roleArn` or `kmsKeyArn` would replace the cluster.
      lifecycle: endpointLifecycle(this.props, ['role_arn', ...(kmsKeyArn ? [] : ['encryption_config'])]),
      vpcConfig: {
        subnetIds: controlPlaneSubnets(this, plan).map((subnet) => literal(subnetIdOf(this, subnet, subnetIds))),
        endpointPrivateAccess: true,
        endpointPublicAccess: publicAccess,
        publicAccessCidrs: publicAccessCidrs?.map(literal),
      },
      kubernetesNetworkConfig: {
        ipFamily: plan.cni.ipMode === 'ipv6' ? 'ipv6' : 'ipv4',
        serviceIpv4Cidr: plan.serviceCidr,
      },
      accessConfig: { authenticationMode: 'API', bootstrapClusterCreatorAdminPermissions: false },
      bootstrapSelfManagedAddons: false,
      enabledClusterLogTypes: [...(logTypes ?? LOG_TYPES)],
      encryptionConfig: kmsKeyArn ? { resources: ['secrets'], provider: { keyArn: literal(kmsKeyArn) } } : undefined,
      dependsOn: [
        ...(common.dependsOn ?? []),
        ...plan.controlPlaneZones.map((zone) => checkZoneId(this, zone, provider)),
        ...checkSubnets(this, this.props),
      ],
    });
  }

  private addon(scope: Construct, name: CoreAddonName, dependsOn?: readonly ITerraformDependable[]): EksAddon {
    const { plan, addons, adopt } = this.props;
    const { version, values } = addons?.[name] ?? {};
    const input = { ...this.props, cluster: this.reference, name, version, values, dependsOn };
    const addon = configuredAddon(scope, name, input);
    if (adopt?.addons.includes(name)) adoptAddon(addon, plan.name, input);
    else if (adopt && name !== 'eks-pod-identity-agent' && !values) {
      Annotations.of(addon).addWarning(
        `The ${name} add-on takes over the cluster's self-managed one, and resets any edits to its configuration. ` +
          `Repeat those in \`addons['${name}'].values\`, or give {} there if it has none.`,
      );
    }
    return addon;
  }
}

/** The subnet for the control plane's ENIs in each of its zones: one set apart for it, or else a node subnet. */
function controlPlaneSubnets(scope: Construct, plan: ClusterPlan): SubnetPlan[] {
  const subnets = plan.controlPlaneZones.flatMap((zone) => {
    const inZone = plan.subnets.filter((subnet) => subnet.zone === zone);
    return inZone.find(({ role }) => role === 'control-plane') ?? inZone.find(({ role }) => role === 'node') ?? [];
  });
  if (subnets.length >= Math.max(2, plan.controlPlaneZones.length)) return subnets;
  throw constructError(
    scope,
    `EKS needs a subnet in each of two or more zones, and the control plane's are ${formatList(plan.controlPlaneZones)}. ` +
      'Add a zone or a `control-plane` subnet, or set network.controlPlaneZones.',
  );
}

/** EKS refuses some zone ids. Which zone name has which id differs between accounts, so only Terraform can check. */
function checkZoneId(scope: Construct, zone: string, provider?: TerraformProvider): ITerraformDependable {
  const allowed = condition(
    `!contains(${JSON.stringify(REFUSED_ZONE_IDS)}, self.zone_id)`,
    `${zone} is \${self.zone_id} in this account, where EKS refuses a control plane. ` +
      'Set network.controlPlaneZones to two other zones.',
  );
  return new Lookup(scope, `zone-${zone}`, 'aws_availability_zone', {
    query: { name: zone },
    provider,
    postcondition: [allowed],
  });
}
