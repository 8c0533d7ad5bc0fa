import type { AwsProvider } from '@cdktf/provider-aws/lib/provider';
import { KubernetesProvider } from '@cdktf/provider-kubernetes/lib/provider';
import { Fn, Lazy, type TerraformProvider, TerraformStack, Tokenization } from 'cdktf';
import type { Construct } from 'constructs';
import { anyText, optional, v } from '../../plan/validation/schema-parts';
import { quote } from '../../render/text';
import { checkProps, problem, providerSchema, warnAtSynth } from '../checks';
import { literal } from '../terraform/escape';
import { type ClusterReference, type PlanProps, wiring } from '../wiring';
import { assumedRoles, findAwsProvider } from './aws-provider';

/** How a provider reaches a cluster. Helm's takes this as its `kubernetes`; the Kubernetes provider wants `exec` in a list. */
export interface KubernetesAccess {
  /** The URL of the API server. */
  readonly host: string;
  /** The certificate of its authority, as PEM. */
  readonly clusterCaCertificate: string;
  /** The command that gets a token. Its `args` are a list token: extend them with `Fn.concat`. */
  readonly exec: { readonly apiVersion: string; readonly command: string; readonly args: string[] };
}

const argumentsSchema = v.object({ ...wiring('cluster'), region: anyText, provider: optional(providerSchema('aws')) });

/**
 * The settings for a Kubernetes or Helm provider of your own, in any stack.
 * It signs in with `aws eks get-token`, since a token read at plan time expires after 15 minutes. It follows the AWS
 * provider's profile and role, so that both act as the same principal.
 * @param provider The AWS provider to follow, if it is not the default one of the stack of `scope`.
 * @example
 * const access = kubernetesAccess(appsStack, eks.controlPlane.reference, eks.plan.region);
 * new KubernetesProvider(appsStack, 'Kubernetes', { ...access, exec: [access.exec] });
 * new HelmProvider(appsStack, 'Helm', { kubernetes: access });
 */
export function kubernetesAccess(
  scope: Construct,
  cluster: ClusterReference,
  region: string,
  provider?: TerraformProvider,
): KubernetesAccess {
  checkProps<object>(scope, argumentsSchema, { cluster, region, provider }, function* () {
    const message = 'It is missing or not text, and a provider needs it to reach the cluster.';
    for (const key of ['endpoint', 'certificateAuthority'] as const) {
      if (!v.is(anyText, cluster[key]) && !Tokenization.isResolvable(cluster[key]))
        yield problem(['cluster', key], message, 'Give it, or pass a provider of your own.');
    }
  });
  const args = ['eks', 'get-token', '--cluster-name', literal(cluster.name), '--region', region, '--output', 'json'];
  // The flags and the warning are worked out at synth, since the AWS provider may be declared after the cluster.
  const flags = (): string[] => {
    const aws = findAwsProvider(scope, provider);
    const role = assumedRoles(aws).at(-1);
    return [...(aws?.profile ? ['--profile', aws.profile] : []), ...(role ? ['--role-arn', role] : [])];
  };
  warnAtSynth(scope, () => identityWarning(findAwsProvider(scope, provider)));
  return {
    host: cluster.endpoint,
    clusterCaCertificate: Fn.base64decode(cluster.certificateAuthority),
    exec: {
      apiVersion: 'client.authentication.k8s.io/v1beta1',
      command: 'aws',
      args: Lazy.listValue({ produce: () => [...args, ...flags()] }),
    },
  };
}

/** An alias for a provider that `scope` makes for itself: unique in the stack, and as stable as the path. */
export function providerAlias(scope: Construct): string {
  const id = TerraformStack.of(scope).getLogicalId(scope.node);
  return /^[A-Za-z]/.test(id) ? id : `eks_${id}`;
}

export interface KubernetesProps extends PlanProps {
  readonly cluster: ClusterReference;
  readonly provider?: TerraformProvider;
  readonly kubernetesProvider?: TerraformProvider;
}

/** The given provider, or else one under an alias of `scope`'s own, so that it meets no other provider of the stack. */
export function kubernetesProviderOf(scope: Construct, props: KubernetesProps): TerraformProvider {
  const existing = props.kubernetesProvider ?? scope.node.tryFindChild('Kubernetes');
  if (existing) return existing as TerraformProvider;
  const { exec, ...server } = kubernetesAccess(scope, props.cluster, props.plan.region, props.provider);
  return new KubernetesProvider(scope, 'Kubernetes', { ...server, exec: [exec], alias: providerAlias(scope) });
}

// How the AWS CLI comes to act as the same principal as the AWS provider.

/** For `aws eks update-kubeconfig` in a shell. It looks the cluster up under one flag, and signs in under the other. */
export function kubeconfigFlags(aws?: AwsProvider): string[] {
  const role = assumedRoles(aws).at(-1);
  return [
    ...(aws?.profile ? ['--profile', shellWord(aws.profile, 'AWS_PROFILE')] : []),
    ...(role ? ['--assume-role-arn', '--role-arn'].flatMap((flag) => [flag, shellWord(role, 'ROLE_ARN')]) : []),
  ];
}

/** What only Terraform knows may be sensitive, and so stays out of an output. */
function shellWord(text: string, variable: string): string {
  if (/[$%]\{/.test(text)) return `"$${variable}"`;
  return /^[\w+=,.@/:-]+$/.test(text) ? text : quote(text);
}

/** A warning about the provider's settings that `get-token` has no flag for. */
function identityWarning(aws?: AwsProvider): string | undefined {
  const roles = Array.isArray(aws?.assumeRole) ? aws.assumeRole : [];
  const lost = Object.entries({
    'an external id': roles.some(({ externalId }) => externalId),
    'a chain of roles': roles.length > 1,
    '`assumeRole` as a token': aws?.assumeRole && !Array.isArray(aws.assumeRole),
    '`assumeRoleWithWebIdentity`': aws?.assumeRoleWithWebIdentity,
    '`accessKey`': aws?.accessKey,
    '`sharedConfigFiles`': aws?.sharedConfigFiles,
    '`sharedCredentialsFiles`': aws?.sharedCredentialsFiles,
  }).flatMap(([what, isSet]) => (isSet ? what : []));
  if (lost.length === 0) return undefined;
  return (
    `Kubernetes is reached through \`aws eks get-token\`, which cannot follow the AWS provider's use of ${lost.join(' and ')}. ` +
    "It may sign in as someone who has no access. Put those settings in a profile of the AWS CLI, and set the provider's `profile`."
  );
}
