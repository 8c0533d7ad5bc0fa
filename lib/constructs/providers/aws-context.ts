import { TerraformStack, type TerraformProvider } from 'cdktf';
import type { Construct } from 'constructs';
import { Lookup } from '../terraform/lookup';
import type { ClusterPlan } from '../../plan/cluster-plan';
import type { ClusterLocation } from '../../render/iam/cluster-policies';

/** Tokens that are known at plan time. */
export interface AwsContext {
  /** Such as `aws`, `aws-cn` or `aws-us-gov`. */
  readonly partition: string;
  readonly accountId: string;
}

/** Each data source is made on first use, once for a stack and provider. Read the fields in a constructor. */
export function awsContext(scope: Construct, provider?: TerraformProvider): AwsContext {
  const stack = TerraformStack.of(scope);
  const shared = (name: string, type: string): Lookup => {
    const id = provider?.alias ? `EksHeadroom${name}-${provider.alias}` : `EksHeadroom${name}`;
    return (stack.node.tryFindChild(id) as Lookup | undefined) ?? new Lookup(stack, id, type, { provider });
  };
  return {
    get partition() {
      return shared('Partition', 'aws_partition').getStringAttribute('partition');
    },
    get accountId() {
      return shared('Caller', 'aws_caller_identity').getStringAttribute('account_id');
    },
  };
}

export function clusterLocation(
  scope: Construct,
  { plan, cluster, provider }: { plan: ClusterPlan; cluster: { name: string }; provider?: TerraformProvider },
): ClusterLocation {
  return { ...awsContext(scope, provider), region: plan.region, clusterName: cluster.name };
}
