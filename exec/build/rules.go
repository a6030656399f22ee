package build

import (
	"metewand/exec/worker"
	"metewand/graph"
	"metewand/rules/action"
	"metewand/rules/manifest"
	"metewand/rules/plan"
	"metewand/rules/record"
)

// A rule is a recipe, and the role that runs its actions.
type rule struct {
	recipe graph.Recipe
	key    graph.Key
	role   *role
	// content is that of a dataset's source, and private is set where that is a file of the user's.
	content graph.Digest
	private bool
	// internal rules are the engine's own bookkeeping, which no tally shows.
	internal bool
	// confinement is that of the method whose applicability is asked.
	confinement worker.Confinement
}

// uploadRank puts the private rules first.
func (r *rule) uploadRank() int {
	if r.private {
		return 0
	}
	return 1
}

// A ruleName tells apart the rules of one cast without hashing their recipes.
type ruleName struct {
	role            *role
	experiment      *plan.Experiment
	problem, method graph.ID
	platform        string
	confinement     worker.Confinement
}

// rule returns the named rule, and has describe fill it in the first time.
func (c *cast) rule(name ruleName, describe func(*rule)) *rule {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.rules[name] == nil {
		made := &rule{role: name.role}
		describe(made)
		made.key, c.rules[name] = made.recipe.Key(), made
	}
	return c.rules[name]
}

// engineRole returns the role of something that needs no worker.
func (c *cast) engineRole(name action.Role) *role {
	if known := c.role(name); known != nil {
		return known
	}
	return c.add(newRole(c, part{kind: record.Materialize}, name, nil))
}

func (c *cast) datasetRule(dataset *manifest.Dataset) (*rule, error) {
	if dataset.Worker != nil {
		return c.rule(ruleName{role: c.generator(dataset)}, func(r *rule) { r.recipe = action.Generate(r.role.code) }), nil
	}
	var err error
	name := ruleName{role: c.engineRole(action.NewRole(record.Materialize, dataset.Name))}
	made := c.rule(name, func(r *rule) {
		r.recipe = action.Empty()
		if source := dataset.Source; source != nil {
			r.content, err = c.b.contentOf(dataset)
			r.recipe, r.private = action.Decode(r.content, sourceName(source), source.Options), source.File != ""
		}
	})
	if err != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.rules, name)
	}
	return made, err
}

// lineageRules returns the rules of a dataset and its ancestors.
func (c *cast) lineageRules(dataset *manifest.Dataset) (rules []*rule, err error) {
	for ; dataset != nil; dataset = dataset.From {
		made, err := c.datasetRule(dataset)
		if err != nil {
			return nil, err
		}
		rules = append(rules, made)
	}
	return rules, nil
}

// literalRule is that of the datasets of a problem's reference cases.
func (c *cast) literalRule(problem *manifest.Problem) *rule {
	return c.rule(ruleName{role: c.engineRole(action.NewRole("literal", problem.Name))}, func(r *rule) {
		r.recipe, r.internal = action.Literal(), true
	})
}

// admitRule returns nil for a problem that takes every dataset as it is.
func (c *cast) admitRule(problem *manifest.Problem) *rule {
	if problem.Dataset == nil && len(problem.EvaluatorOnly) == 0 {
		return nil
	}
	return c.rule(ruleName{role: c.engineRole(action.NewRole("admit", problem.Name))}, func(r *rule) {
		r.recipe, r.internal = action.Admit(problem), true
	})
}

// prepareRule returns nil for a problem with no preparation.
func (c *cast) prepareRule(problem *manifest.Problem) *rule {
	if problem.Preparation == nil {
		return nil
	}
	return c.rule(ruleName{role: c.role(action.NewRole(record.Prepare, problem.Name))}, func(r *rule) { r.recipe = action.Prepare(r.role.code) })
}

// compileRule returns nil for a method with no compile step.
func (c *cast) compileRule(method *manifest.Implementation, platform string) *rule {
	if method.Worker.Compile == nil {
		return nil
	}
	return c.compilerRule(c.role(action.NewRole(record.Compile, method.Name)), platform)
}

func (c *cast) compilerRule(compiler *role, platform string) *rule {
	return c.rule(ruleName{role: compiler, platform: platform}, func(r *rule) { r.recipe = action.Compile(r.role.code, platform) })
}

// applicableRule returns nil for a method that applies everywhere.
func (c *cast) applicableRule(planned *plan.Candidate, confinement worker.Confinement) *rule {
	asked := c.applicable(planned.Implementation.Definition)
	if asked == nil {
		return nil
	}
	name := ruleName{role: asked, problem: planned.Group.Problem.ID, method: planned.Implementation.ID, confinement: confinement}
	return c.rule(name, func(r *rule) {
		r.recipe, r.confinement = action.Applicable(asked.code, planned), confinement
		action.Confine(&r.recipe, confinement.Sandbox, confinement.Offline)
	})
}

func (c *cast) executeRule(planned *plan.Candidate, conditions action.Conditions) *rule {
	name := ruleName{
		role: c.method(planned.Implementation.Definition), experiment: planned.Group.Experiment,
		problem: planned.Group.Problem.ID, method: planned.Implementation.ID,
	}
	return c.rule(name, func(r *rule) { r.recipe = action.Execute(r.role.code, planned, conditions) })
}

func (c *cast) evaluateRule(problem plan.Problem) *rule {
	name := ruleName{role: c.evaluator(problem.Definition), problem: problem.ID}
	return c.rule(name, func(r *rule) { r.recipe = action.Evaluate(r.role.code, problem) })
}
