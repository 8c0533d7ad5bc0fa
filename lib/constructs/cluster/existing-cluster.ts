import type { Precondition, TerraformDataSource, TerraformProvider, TerraformResource } from 'cdktf';
import { Construct } from 'constructs';
import type { ClusterPlan } from '../../plan/cluster-plan';
import { entry } from '../common-props';
import { Guard } from '../guard/guard';
import { condition, Lookup } from '../terraform/blocks';
import { type ClusterReference, type GuardOptions, wiring } from '../wiring';
import { minorOf } from '../../plan/spec/kubernetes-names';

/** Refers to an `aws_eks_cluster` resource or data source. */
export function referenceTo(cluster: TerraformResource | TerraformDataSource, plan: ClusterPlan): ClusterReference {
  const family = plan.cni.ipMode === 'ipv6' ? 'ipv6' : 'ipv4';
  return {
    name: cluster.getStringAttribute('name'),
    endpoint: cluster.getStringAttribute('endpoint'),
    certificateAuthority: cluster.getStringAttribute('certificate_authority[0].data'),
    serviceCidr: cluster.getStringAttribute(`kubernetes_network_config[0].service_${family}_cidr`),
    securityGroupId: cluster.getStringAttribute('vpc_config[0].cluster_security_group_id'),
  };
}

export interface ExistingClusterProps extends GuardOptions {
  /** The result of `planCluster`. Its `name` says which cluster to look up. */
  readonly plan: ClusterPlan;
  /** The AWS provider to use. @default - the stack's default AWS provider */
  readonly provider?: TerraformProvider;
}

const enter = entry<ExistingClusterProps>({ ...wiring('plan', 'confirm') });

/** Reads a cluster that exists, and stops `terraform plan` if the plan's nodes could not join it. */
export function lookUpCluster(scope: Construct, id: string, props: ExistingClusterProps): ClusterReference {
  const lookup = new Construct(scope, id);
  enter(lookup, props);
  const { plan, provider } = props;
  // So that the guard is still there when the stack's last group is removed.
  Guard.of(lookup, props).watchName(lookup);
  const needsEntries = Object.values(plan.nodeGroups).some((group) => group.kind !== 'managed');
  const postcondition = [
    ipFamilyCondition(plan),
    condition(
      `tonumber(split(".", self.version)[1]) >= ${minorOf(plan.kubernetesVersion)}`,
      `Cluster ${plan.name} runs \${self.version}, and nodes may not be newer. Correct kubernetesVersion.`,
    ),
    condition(
      'try(self.access_config[0].authentication_mode, "CONFIG_MAP") != "CONFIG_MAP"',
      `Cluster ${plan.name} has no access entries, which self-managed and Karpenter nodes join by. ` +
        'Switch its authentication mode to API_AND_CONFIG_MAP, or use managed groups.',
    ),
  ].slice(0, needsEntries ? 3 : 2);
  const query = { name: plan.name };
  return referenceTo(new Lookup(lookup, 'Cluster', 'aws_eks_cluster', { query, provider, postcondition }), plan);
}

/** For the data source of a cluster. Its IP family is fixed for life. */
export function ipFamilyCondition(plan: ClusterPlan): Precondition {
  const family = plan.cni.ipMode === 'ipv6' ? 'ipv6' : 'ipv4';
  const realFamily = 'self.kubernetes_network_config[0].ip_family';
  return condition(
    `${realFamily} == "${family}"`,
    `Cluster ${plan.name} is \${${realFamily}}, but was planned as ${family}. Correct cni.ipMode.`,
  );
}
