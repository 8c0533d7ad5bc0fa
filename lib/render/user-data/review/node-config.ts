import * as v from 'valibot';
import type { GroupTargets } from '../../../plan/spec/cluster-spec';
import { fields, flag, isMap, list, map, oneOf, optional, type Schema } from '../../../plan/validation/schema-parts';
import { formatPath } from '../../../plan/validation/problems';
import { checkSchema } from '../../../plan/validation/schema-problems';
import { holdsToken } from '../../../plan/validation/tokens';
import { targetVariables } from '../al2023';
import { error, type Note, parseYaml, textsOf, UNKNOWN_VALUE, warning } from './notes';
import { reviewScript, reviewSettings } from './script';
import { mapAt } from '../../merge-values';

type AnyMap = Record<string, unknown>;

const text = v.string('Give text, in quotes if it looks like a number or a boolean.');
const anyMap = map(text, v.unknown());
const section = (entries: Record<string, Schema<unknown>>): Schema<unknown> =>
  fields<AnyMap>(Object.fromEntries(Object.entries(entries).map(([key, schema]) => [key, optional(schema)])));

/** amazon-eks-ami of July 2026, nodeadm/api/v1alpha1/nodeconfig_types.go. */
const nodeConfigSchema = fields<{ apiVersion: string; kind: string; metadata?: AnyMap; spec?: unknown }>({
  apiVersion: oneOf(['node.eks.aws/v1alpha1']),
  kind: oneOf(['NodeConfig']),
  metadata: optional(anyMap),
  spec: optional(
    section({
      cluster: section({
        name: text,
        apiServerEndpoint: text,
        certificateAuthority: text,
        cidr: text,
        enableOutpost: flag,
        id: text,
      }),
      containerd: section({ config: text, baseRuntimeSpec: anyMap }),
      instance: section({
        localStorage: section({ strategy: text, mountPath: text, disabledMounts: list(text, 0) }),
        environment: map(text, map(text, text)),
        network: section({ nameservers: list(text, 0), domains: list(text, 0) }),
      }),
      kubelet: section({ config: anyMap, flags: list(text, 0), maxPodsExpression: text }),
      featureGates: map(text, flag),
    }),
  ),
});

export function reviewNodeConfig(entry: string, targets?: GroupTargets): Note[] {
  const parsed = parseYaml(entry);
  if ('syntaxError' in parsed) {
    const message = `It is not YAML or JSON, so nodeadm would stop and the node would never join: ${parsed.syntaxError}.`;
    if (!holdsToken(entry)) return [error(message, 'Correct the NodeConfig.')];
    // A token can stand for several lines, which may make it whole.
    const unread = `It could not be checked, since it is not YAML without its tokens' values: ${parsed.syntaxError}.`;
    return [warning(unread, 'Use tokens only inside values.'), ...reviewScript(entry)];
  }
  const [first, ...ignored] = parsed.documents;
  const kubelets = parsed.documents.map((each) => mapAt(each, 'spec', 'kubelet'));
  return [
    ...textsOf(parsed.documents).flatMap(reviewScript),
    ...kubelets.flatMap((kubelet) => reviewSettings({ ...kubelet, ...mapAt(kubelet.config) })),
    ...reviewForm(withoutUnknowns(first)),
    ...reviewScript(JSON.stringify(mapAt(first, 'spec', 'instance', 'localStorage'))),
    ...reviewConfigPaths(textsOf(kubelets[0]?.flags).join(' ')),
    ...reviewVariables(mapAt(first, 'spec', 'containerd', 'baseRuntimeSpec', 'process').env, targets),
    ...(ignored.length > 0 ? [READS_FIRST_DOCUMENT] : []),
  ];
}

const READS_FIRST_DOCUMENT = warning('nodeadm reads only its first document.', 'Give each an entry of its own.');

/** nodeadm takes null for a field that is left out, and a token can be a value of any type. */
function withoutUnknowns(value: unknown): unknown {
  const known = (each: unknown): boolean => each !== null && each !== UNKNOWN_VALUE;
  if (Array.isArray(value)) return value.filter(known).map(withoutUnknowns);
  if (!isMap(value)) return value;
  const entries = Object.entries(value).filter(([, each]) => known(each));
  return Object.fromEntries(entries.map(([key, each]) => [key, withoutUnknowns(each)]));
}

/** nodeadm stops at a value of the wrong type, and silently skips a field that it does not know. */
function reviewForm(config: unknown): Note[] {
  const { problems, invalidPaths } = checkSchema(nodeConfigSchema, config);
  return problems.map(({ path, message, remedy }) =>
    !invalidPaths.includes(path)
      ? warning(`nodeadm of July 2026 does not know ${formatPath(path)}, and ignores it.`, remedy)
      : error(`nodeadm would stop at ${formatPath(path)}: ${message}`, remedy),
  );
}

/** nodeadm does not merge lists, so a user's variables for containers replace the group's warm targets. */
function reviewVariables(env: unknown, targets?: GroupTargets): Note[] {
  if (env === undefined) return [];
  const planned = targets ? targetVariables(targets) : [];
  const stated = textsOf(env).filter((each) => /^(WARM|MINIMUM)_IP_TARGET=/.test(each));
  if (stated.some((each) => !planned.includes(each))) {
    const remedy = "Set cni.perGroup, and give the group's `warmIpTarget` and `minimumIpTarget` instead.";
    return [error("It gives aws-node warm targets other than the plan's.", remedy)];
  }
  if (planned.every((each) => stated.includes(each))) return [];
  const message = "Its process.env would replace the list that gives aws-node the group's warm targets.";
  return [error(message, `Add ${planned.join(' and ')} to it, as entries of a list.`)];
}

/**
 * nodeadm writes the AMI's defaults to `--config` and a NodeConfig's settings, max-pods among them, to `--config-dir`.
 * The user's flags come last and win: amazon-eks-ami of July 2026, nodeadm/internal/kubelet/config.go and environment.go.
 */
function* reviewConfigPaths(flags: string): Iterable<Note> {
  const remedy = "Leave the flag out, and put the settings under `spec.kubelet.config` or in the group's `kubelet`.";
  if (/--config[-_]dir[=\s]+(?!\/etc\/kubernetes\/kubelet\/config\.json\.d\/?(\s|$))\S/.test(flags)) {
    yield error("It moves --config-dir, so kubelet would not read the plan's max-pods.", remedy);
  }
  if (/--config[=\s]+(?!\/etc\/kubernetes\/kubelet\/config\.json(\s|$))\S/.test(flags)) {
    yield warning("It moves --config, so kubelet would lose the AMI's reservations, which the plan counts on.", remedy);
  }
}
