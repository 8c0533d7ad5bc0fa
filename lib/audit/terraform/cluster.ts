import { formatList } from '../../plan/util/format';
import { taggedClusters } from '../inventory/aws-terms';
import { AuditInputError } from '../inventory/inventory';
import { text, texts, unique } from '../inventory/json-values';
import { isWithin, managed, ofType, type Resource, SHOW_COMMAND, tagsOf, type TerraformDocument } from './document';
import { type ClusterSubnets, Network } from './network';
import { References } from './references';

/** The cluster under audit. It may be made in this file, read by a data source, or only named by its groups. */
export interface Cluster extends ClusterSubnets {
  readonly name: string;
  /** False where the name is unknown until apply, and `name` is an address. */
  readonly hasName: boolean;
  readonly isOnly: boolean;
  readonly resource?: Resource;
  /** True unless the resource's name, references or module tie it to another cluster. */
  owns(resource: Resource): boolean;
}

const nameOf = (cluster: Resource): string => text(cluster.values.name) ?? cluster.address;

/** The cluster that `select` names, or the only one, and the file's other clusters. */
export function findClusters(
  document: TerraformDocument,
  network: Network,
  select: string | undefined,
): { cluster: Cluster; others: Cluster[] } {
  const made = managed(document, 'aws_eks_cluster');
  // A data source whose name is unknown until apply is waiting for a cluster of this plan.
  const read = ofType(document, 'aws_eks_cluster').filter(
    ({ isData, values }) => isData && (text(values.name) || made.length === 0),
  );
  const clusters = [...made, ...read];
  const groups = managed(document, 'aws_eks_node_group');
  const scaling = managed(document, 'aws_autoscaling_group');
  const stated = unique([...clusters.map(nameOf), ...texts(groups.map(({ values }) => values.cluster_name))]);
  const tagged = unique(scaling.flatMap((group) => taggedClusters(tagsOf(group))));
  const names = stated.length > 0 ? stated : tagged;
  const chosen = choose(names, select) ?? groups[0]?.address;
  if (chosen === undefined) throw new AuditInputError(noCluster(document));

  const references = new References(document, ['aws_eks_cluster']);
  const owners = (other: Resource): string[] => {
    const named = text(other.values.cluster_name);
    if (named) return [named];
    const referred = references.of(other, 'cluster_name').resources.filter((one) => clusters.includes(one));
    const around = clusters.filter(({ module }) => module.length > 0 && isWithin(other, module));
    return (referred.length > 0 ? referred : around).map(nameOf);
  };
  const clusterNamed = (name: string): Cluster => {
    const resource = clusters.find((cluster) => nameOf(cluster) === name);
    return {
      name,
      hasName: names.includes(name) && name !== resource?.address,
      isOnly: names.length <= 1,
      resource,
      ...(resource ? controlPlaneSubnets(resource, network) : { subnets: [], subnetInputs: [] }),
      owns: (other) => names.length <= 1 || owners(other).length === 0 || owners(other).includes(name),
    };
  };
  // An Auto Scaling group may hold nodes of a cluster of which the file has nothing else.
  const elsewhere = tagged
    .filter((name) => !names.includes(name))
    .map((name): Cluster => ({ name, hasName: true, isOnly: false, subnets: [], subnetInputs: [], owns: () => false }));
  const others = [...names.filter((name) => name !== chosen).map(clusterNamed), ...elsewhere];
  return { cluster: clusterNamed(chosen), others };
}

function choose(names: readonly string[], select: string | undefined): string | undefined {
  if (select === undefined ? names.length <= 1 : names.length === 0) return names[0];
  if (select !== undefined && names.includes(select)) return select;
  const problem = select === undefined ? 'It holds several clusters' : `It holds no cluster named ${select}`;
  throw new AuditInputError(`${problem}. Pass --select with one of: ${formatList(names, 20)}.`);
}

function controlPlaneSubnets(cluster: Resource, network: Network): ClusterSubnets {
  const { refs, origin } = network.named(cluster, 'vpc_config', 'subnet_ids');
  // terraform-aws-modules/eks refers to two lists, and takes this one unless it is empty.
  const preferred = origin && network.references.ofVariable(cluster, 'control_plane_subnet_ids');
  const own = preferred ? network.refsOf(preferred) : [];
  if (preferred && own.length > 0) return { subnets: own, subnetInputs: preferred.inputs };
  return { subnets: refs, subnetInputs: origin?.inputs.length === 1 ? origin.inputs : [] };
}

function noCluster(document: TerraformDocument): string {
  const kind = document.isPlan ? 'a Terraform plan' : 'Terraform state';
  if (document.resources.length === 0) {
    const cause = document.isPlan ? 'as a plan to destroy does' : 'as before the first apply';
    return `It is ${kind} that leaves no resources, ${cause}, so it has no cluster. ${SHOW_COMMAND}.`;
  }
  return (
    `It is ${kind} with no EKS cluster or node group in it. ` +
    `${SHOW_COMMAND} where the cluster is defined, or run \`eks-headroom audit --cluster NAME\`.`
  );
}
