import { dependable, type TerraformMetaArguments, type TerraformResource } from 'cdktf';
import type { Construct } from 'constructs';
import { conditionHolder } from './conditions';
import { literal } from './escape';

export interface TerraformDataConfig extends Pick<TerraformMetaArguments, 'lifecycle' | 'dependsOn'> {
  /** A change updates the resource. */
  readonly input?: string | object;
  /** A change replaces it. */
  readonly triggersReplace?: readonly (string | number)[];
}

/** A `terraform_data`: a value that Terraform remembers in its state. */
export function terraformData(scope: Construct, id: string, config: TerraformDataConfig): TerraformResource {
  const resource = conditionHolder(scope, id);
  resource.lifecycle = config.lifecycle;
  resource.dependsOn = config.dependsOn?.map(dependable);
  if (config.input !== undefined) resource.addOverride('input', config.input);
  if (config.triggersReplace) resource.addOverride('triggers_replace', config.triggersReplace);
  return resource;
}

/** Keeps `value` as it was at the first apply, and takes its current value again whenever one of `until` changes. */
export function keptValue(scope: Construct, id: string, value: string, until: readonly (string | undefined)[]): string {
  const triggersReplace = until.filter((each) => each !== undefined).map(literal);
  const kept = terraformData(scope, id, { input: value, triggersReplace, lifecycle: { ignoreChanges: ['input'] } });
  // Unlike `output`, `input` is known in the plan that changes it, so a reviewer sees the new value.
  return kept.getStringAttribute('input');
}
