import { taggedClusters } from '../inventory/aws-terms';
import { AuditInputError, selectCluster } from '../inventory/inventory';
import { text, texts, unique } from '../inventory/json-values';
import { type Module, type Resource, SHOW_COMMAND, tagsOf } from './document';
import { originOf, originOfInputs } from './references';
import { refsOf, SUBNET, subnetsNamed } from './subnet-references';

/** A cluster of the file. It may be made there, read by a data source, or only named by its groups. */
export interface Cluster {
  readonly root: Module;
  readonly name: string;
  /** False where the name is unknown until apply, and `name` is an address. */
  readonly hasName: boolean;
  readonly isOnly: boolean;
  readonly resource?: Resource;
  /** The control plane's subnets. EKS wants them in two zones. */
  readonly subnets: readonly string[];
  /** The module arguments from which they come. */
  readonly subnetInputs: readonly unknown[];
  /** True unless the resource's name, references or module tie it to another cluster. */
  readonly owns: (resource: Resource) => boolean;
}

const nameOf = (cluster: Resource): string => text(cluster.values.name) ?? cluster.address;

/** The cluster that `select` names, or the only one, and then the file's other clusters. */
export function findClusters(root: Module, select: string | undefined): [Cluster, ...Cluster[]] {
  // A data source whose name is unknown until apply is waiting for a cluster of this plan.
  const makesOne = root.managed('aws_eks_cluster').length > 0;
  const clusters = root.ofType('aws_eks_cluster').filter((one) => !one.isData || text(one.values.name) || !makesOne);
  const groups = root.managed('aws_eks_node_group');
  const stated = unique([...clusters.map(nameOf), ...texts(groups.map(({ values }) => values.cluster_name))]);
  const tagged = unique(root.managed('aws_autoscaling_group').flatMap((group) => taggedClusters(tagsOf(group))));
  const names = stated.length > 0 ? stated : tagged;
  const chosen = selectCluster(names, select) ?? groups[0]?.address;
  if (chosen === undefined) {
    throw new AuditInputError(
      'It has no EKS cluster or node group in it, as in a plan to destroy, or state before the first apply. ' +
        `${SHOW_COMMAND} where the cluster is defined, or run \`eks-headroom audit --cluster NAME\`.`,
    );
  }

  const owners = (other: Resource): string[] => {
    const named = text(other.values.cluster_name);
    if (named) return [named];
    const referred = originOf(['aws_eks_cluster'], other, 'cluster_name').resources.filter((one) =>
      clusters.includes(one),
    );
    const around = clusters.filter(({ module }) => module !== root && module.resources.has(other));
    return (referred.length > 0 ? referred : around).map(nameOf);
  };
  const clusterNamed = (name: string): Cluster => {
    const resource = clusters.find((cluster) => nameOf(cluster) === name);
    // An Auto Scaling group may hold nodes of a cluster of which the file has nothing else.
    const isElsewhere = name !== chosen && !names.includes(name);
    const isOnly = !isElsewhere && names.length <= 1;
    return {
      root,
      name,
      hasName: name !== (resource ?? groups[0])?.address,
      isOnly,
      resource,
      ...(resource ? controlPlaneSubnets(resource) : { subnets: [], subnetInputs: [] }),
      owns: (other) => isOnly || (!isElsewhere && (owners(other).length === 0 || owners(other).includes(name))),
    };
  };
  const others = unique([...names, ...tagged]).filter((name) => name !== chosen);
  return [clusterNamed(chosen), ...others.map(clusterNamed)];
}

function controlPlaneSubnets(cluster: Resource): Pick<Cluster, 'subnets' | 'subnetInputs'> {
  const { refs, origin } = subnetsNamed(cluster, 'vpc_config', 'subnet_ids');
  // terraform-aws-modules/eks refers to two lists, and takes this one unless it is empty.
  const preferred = origin && originOfInputs(SUBNET, cluster.module, /^control_plane_subnet_ids$/);
  if (preferred && refsOf(preferred).length > 0) return { subnets: refsOf(preferred), subnetInputs: preferred.inputs };
  return { subnets: refs, subnetInputs: origin?.inputs.length === 1 ? origin.inputs : [] };
}
