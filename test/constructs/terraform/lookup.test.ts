import { App, Aspects, TerraformDataSource, Testing } from 'cdktf';
import { STACKS } from '../../package/stacks';

/** Tags all that it can: through the property, as cdktf's manual does it, and through an override. */
const tagging = {
  visit(node: any) {
    if ('tags' in node && 'tagsInput' in node) node.tags = { ...node.tagsInput, team: 'a' };
    if (TerraformDataSource.isTerraformDataSource(node)) node.addOverride('tags.cost', 'b');
  },
};

test.each(Object.keys(STACKS))('an Aspect that tags everything changes no data source of %s', (name) => {
  const plain = STACKS[name]!();
  const [synthApp, synthStack] = [App.prototype.synth, Testing.synth];
  const spies = [
    jest.spyOn(App.prototype, 'synth').mockImplementation(function (this: App) {
      for (const stack of this.node.children) Aspects.of(stack).add(tagging);
      synthApp.call(this);
    }),
    jest.spyOn(Testing, 'synth').mockImplementation((stack) => {
      Aspects.of(stack).add(tagging);
      return synthStack(stack);
    }),
  ];
  const tagged = STACKS[name]!();
  spies.forEach((spy) => spy.mockRestore());

  expect(tagged.resource).not.toEqual(plain.resource);
  expect(plain.data).toBeDefined();
  expect(tagged.data).toEqual(plain.data);
});
