import { parseAllDocuments } from 'yaml';
import { InputError } from './errors';

/** A list stands for its first item, as in the output of the AWS CLI's `--query`. */
const at = (document: unknown, key: string): unknown => Object(Array.isArray(document) ? document[0] : document)[key];

const has = (document: unknown, ...keys: string[]): boolean => keys.every((key) => at(document, key) !== undefined);

/** In the order in which they are tried: a ClusterConfig looks like a Kubernetes object, and has `nodeGroups`. */
const KINDS = {
  terraform: {
    is: (document: unknown) => has(document, 'format_version'),
    what: "Terraform's JSON",
    command: 'audit --terraform-plan FILE',
  },
  snapshot: {
    is: (document: unknown) => has(document, 'takenAt', 'groups'),
    what: 'a snapshot of a cluster',
    command: 'audit --snapshot FILE',
  },
  eksctl: {
    is: (document: unknown) => /^eksctl\.io\//i.test(String(at(document, 'apiVersion'))),
    what: 'an eksctl ClusterConfig',
    command: 'audit --eksctl FILE',
  },
  manifests: {
    is: (document: unknown) => has(document, 'apiVersion', 'kind'),
    what: 'a file of Kubernetes manifests',
    command: 'audit --terraform-plan plan.json --manifests FILE',
  },
  subnets: {
    is: (document: unknown) => has(document, 'Subnets') || has(document, 'SubnetId'),
    what: 'the output of `aws ec2 describe-subnets`',
    command: 'audit --terraform-plan plan.json --subnets FILE',
  },
  spec: {
    is: (document: unknown) => has(document, 'nodeGroups', 'zones') && !has(document, 'findings'),
    what: 'a spec',
    command: 'plan FILE',
  },
} as const;

export type InputKind = keyof typeof KINDS;

export function kindOf(document: unknown): InputKind | undefined {
  return (Object.keys(KINDS) as InputKind[]).find((kind) => KINDS[kind].is(document));
}

/** Throws, with the right command, where the documents are of a kind that another flag or command reads. */
export function refuseOtherKind(documents: readonly unknown[], wanted: InputKind, name: string): void {
  const kinds = documents.flatMap((document) => kindOf(document) ?? []);
  const [kind] = kinds;
  if (kind === undefined || kinds.includes(wanted)) return;
  const { what, command } = KINDS[kind];
  const beside = kind === 'manifests' || kind === 'subnets' ? ' (or with --eksctl, --cluster or --snapshot)' : '';
  throw new InputError(`${name} is ${what}. Run: eks-headroom ${command}${beside}`);
}

/** The same for a text that has failed to be read as `wanted`. It says nothing of a text that does not parse. */
export function refuseOtherText(text: string, wanted: InputKind, name: string): void {
  let documents: unknown[];
  try {
    documents = text.trimStart().startsWith('{')
      ? [JSON.parse(text)]
      : parseAllDocuments(text.slice(0, SAMPLE_LENGTH), { logLevel: 'silent' }).map((each): unknown => each.toJS());
  } catch {
    return;
  }
  refuseOtherKind(documents, wanted, name);
}

/** The keys that tell a kind come early, and parsing megabytes of YAML would delay the real error. */
const SAMPLE_LENGTH = 65_536;
