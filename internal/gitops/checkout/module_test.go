package checkout

import (
	"cmp"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/gitops/tfcheck"
	"github.com/hlx/hlx/providers"
)

const (
	moduleList = "app/.terraform/modules/modules.json"
	leadsOut   = "leads out of the repository"
	unknown    = "cannot be worked out"
	ignored    = "is ignored by git"
)

func installed(dir string) string {
	return `{"Modules":[{"Key":"","Dir":"."},{"Key":"m","Dir":"` + dir + `"}]}`
}

// moduleCase is a root module in app, and what the refusal of an action on it says, if there is one.
type moduleCase struct {
	main, action, says string
	more               files
	env                map[string]string
}

func expectRefusal(t *testing.T, err error, says string) {
	t.Helper()
	if says == "" && err != nil || says != "" && (!providers.IsKind(err, providers.AccessDenied) || !strings.Contains(err.Error(), says)) {
		t.Errorf("got %v, want %q", err, says)
	}
}

func checkModules(t *testing.T, cases map[string]moduleCase) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Setenv("TF_DATA_DIR", "")
			for name, value := range c.env {
				t.Setenv(name, value)
			}
			r := newRepository(t, files{
				".gitignore": "*.local*\n", "app/main.tf": c.main, "app/a.txt": "a", "app/key.local": "", "app/conf/prod.yaml": "",
				"lib/main.tf": "", "lib/b.txt": "", "../out/main.tf": "", "../out/x": "",
			})
			r.write(c.more)
			dir, err := r.Resolve("app")
			must(t, err)
			run := tfcheck.Run{Program: "tofu", Action: cmp.Or(c.action, "plan"), Dir: dir}
			ref := evidence.ClassInfrastructure.Of(providers.Resource{Program: run.Program, Action: run.Action, Path: "app"})
			_, err = r.CheckModule(t.Context(), ref, run)
			expectRefusal(t, err, c.says)
			if err != nil && strings.Contains(err.Error(), filepath.Dir(r.dir)) {
				t.Errorf("a path of this machine is in %v", err)
			}
		})
	}
}

func output(expression string) string { return "output \"o\" { value = " + expression + " }\n" }

func TestModulesStayInTheCheckout(t *testing.T) {
	const call = "module \"m\" { source = \"./m\" }\n"
	checkModules(t, map[string]moduleCase{
		"linked file":         {more: files{"app/o.tf": "-> ../../out/main.tf"}, says: "o.tf " + leadsOut},
		"linked JSON":         {more: files{"app/o.tofu.json": "-> ../../out/main.tf"}, says: "o.tofu.json " + leadsOut},
		"automatic variables": {more: files{"app/a.auto.tfvars": "-> ../../out/x"}, action: "validate", says: "a.auto.tfvars " + leadsOut},
		"unused variables":    {more: files{"app/a.tfvars": "-> ../../out/x"}},
		"linked tests":        {more: files{"app/tests": "-> ../../out", "../out/a.tftest.hcl": ""}, action: "validate", says: leadsOut},
		"module outside":      {main: call, more: files{moduleList: installed("../../out")}, says: `module "m" ` + leadsOut},
		"linked module":       {main: call, more: files{moduleList: installed("m"), "app/m": "-> ../../out"}, says: `module "m" ` + leadsOut},
		"link in a module":    {main: call, more: files{moduleList: installed("../lib"), "lib/o.tf": "-> ../../out/main.tf"}, says: "lib/o.tf"},
		"linked workspace":    {more: files{"app/.terraform/environment": "-> ../../../out/x"}, says: leadsOut},
		"linked data folder":  {more: files{"app/.terraform": "-> ../../out"}, says: leadsOut},
		"ignored override":    {more: files{"app/my.local_override.tf": ""}, says: ignored},
		"other data folder": {
			main: call, more: files{"../data/modules/modules.json": installed("../../out")},
			env: map[string]string{"TF_DATA_DIR": "../../data"}, says: `module "m"`,
		},
		"downloaded elsewhere": {main: call, env: map[string]string{"TF_DATA_DIR": "../../data"}, more: files{
			"../data/modules/modules.json": installed("../../data/modules/m"), "../data/modules/m/main.tf": output(`file("${path.module}/main.tf")`),
		}},
		"downloaded and prying": {main: call, says: ".terraform/modules/m/main.tf:1: the path given to file() " + leadsOut, more: files{
			moduleList: installed(".terraform/modules/m"), "app/.terraform/modules/m/main.tf": output(`file("../../out/x")`),
		}},
		"all within": {main: call, more: files{
			moduleList: installed("../lib"), "app/shared.tf": "-> ../lib/main.tf", "app/gone.tf": "-> nothing", "app/README.md": "-> ../../out/x",
		}},
	})
}

func TestFileFunctionsStayInTheCheckout(t *testing.T) {
	cases := map[string]moduleCase{}
	for expression, says := range map[string]string{
		`file("${path.module}/a.txt")`: "", `file("../lib/b.txt")`: "", `file("${path.cwd}/absent")`: "", `filesha256("key.local")`: "",
		`file(abspath(format("%s/%s", path.root, lower("A.txt"))))`:      "",
		`[for f in fileset(path.module, "conf/*.{yaml,yml}") : file(f)]`: "",
		`{ for k, v in { "a.txt" = "../../out/x" } : k => file(k) }`:     "",
		`templatefile("${path.module}/t.tpl", { name = "a.txt" })`:       "",
		`file(coalesce("", replace("a-txt", "-", ".")))`:                 "",
		`file("conf/${terraform.workspace}.yaml")`:                       "",
		`file("../../out/x")`:                                       "main.tf:1: the path given to file() " + leadsOut,
		`core::filebase64("../../out/x")`:                           leadsOut,
		`filemd5("../../out/x")`:                                    leadsOut,
		`fileexists("link/absent")`:                                 leadsOut,
		`file("link/x")`:                                            leadsOut,
		`file("~/.ssh/id_rsa")`:                                     leadsOut,
		`file("/absent")`:                                           leadsOut,
		`file("../.git/config")`:                                    "Git's own data",
		`file(join("/", ["..", "..", "out", "x"]))`:                 leadsOut,
		`file(file("where.txt"))`:                                   leadsOut,
		`{ (file("../../out/x")) = 1 }`:                             leadsOut,
		`"%{for p in ["a.txt", "../../out/x"]}${file(p)}%{endfor}"`: leadsOut,
		`[for path in [{ module = "../../out" }] : file("${path.module}/x")]`: leadsOut,
		`fileset("../..", "out/*")`:                            leadsOut,
		`fileset(".", "../../out/*")`:                          leadsOut,
		`fileset(".", "*/x")`:                                  leadsOut,
		`templatefile("t.tpl", { name = "../../out/x" })`:      "t.tpl:2: the path given to file() " + leadsOut,
		`templatestring("$${file(p)}", { p = "../../out/x" })`: leadsOut,
		`provider::sops::file("../../out/x")`:                  leadsOut,
		`file("key.local")`:                                    ignored,
		`[for f in fileset(".", "k*") : file(f)]`:              ignored,
		`fileset(".", "{.,a}./{.,a}./out/*")`:                  unknown,
		`file(base64decode("Li4="))`:                           unknown,
		`file(try(base64decode("Li4="), "a.txt"))`:             unknown,
		`file(terraform_data.x.output)`:                        unknown,
		`file(["../../out/x"]...)`:                             unknown,
		`templatefile("self.tpl", {})`:                         "is included through more than",
		strings.Repeat("(", 30_000):                            "nests too deeply",
	} {
		cases[expression[:min(len(expression), 60)]] = moduleCase{main: output(expression), says: says, more: files{
			"app/link": "-> ../../out", "app/t.tpl": "\n${file(name)}", "app/self.tpl": `${templatefile("self.tpl", {})}`,
			"app/where.txt": "../../out/x", ".git/config": "",
		}}
	}
	checkModules(t, cases)
}

func TestPathsAreFollowedThroughVariables(t *testing.T) {
	const (
		reads    = "output \"o\" { value = file(var.p) }\n"
		unset    = "variable \"p\" {}\n" + reads
		harmless = "variable \"p\" { default = \"a.txt\" }\n" + reads
		prying   = "variable \"p\" { default = \"../../out/x\" }\n" + reads
	)
	child := files{moduleList: installed("../lib"), "lib/main.tf": prying}
	checkModules(t, map[string]moduleCase{
		"no value":             {main: unset},
		"default":              {main: prying, says: leadsOut},
		"default in validate":  {main: prying, action: "validate"},
		"default replaced":     {main: prying, more: files{"app/terraform.tfvars": `p = "a.txt"`}},
		"file of variables":    {main: harmless, more: files{"app/z.auto.tfvars.json": `{"p": "../../out/x"}`}, says: leadsOut},
		"environment":          {main: harmless, env: map[string]string{"TF_VAR_p": "../../out/x"}, says: leadsOut},
		"ignored variables":    {more: files{"app/my.local.auto.tfvars": ""}, says: "my.local.auto.tfvars " + ignored},
		"ignored and not used": {more: files{"app/my.local.auto.tfvars": ""}, action: "validate"},
		"ignored source":       {main: `module "m" { source = var.p }`, more: files{"app/my.local.auto.tfvars": ""}, action: "validate", says: ignored},
		"argument":             {main: `module "m" { p = "a.txt" }`, more: child},
		"no argument":          {main: `module "m" {}`, more: child, action: "validate", says: "../lib/main.tf:2"},
		"argument for each":    {main: "module \"m\" {\nfor_each = toset([\"a.txt\", \"../../out/x\"])\np = each.key\n}", more: child, says: leadsOut},
		"count":                {main: "resource \"a\" \"b\" {\ncount = 2\nx = file([\"a.txt\", \"../../out/x\"][count.index])\n}", says: leadsOut},
		"local":                {main: "locals { p = \"a.txt\" }\n" + output("file(local.p)")},
		"cycle":                {main: "locals { p = local.p }\n" + output("file(local.p)"), says: unknown},
		"overridden local": {
			main: "locals { p = \"a.txt\" }\n" + output("file(local.p)"), more: files{"app/override.tf": `locals { p = "../../out/x" }`}, says: leadsOut,
		},
		"optional attribute": {
			main: "variable \"v\" {\ntype = object({ p = optional(string, \"../../out/x\") })\ndefault = {}\n}\n" + output("file(var.v.p)"), says: leadsOut,
		},
		"dynamic block": {
			main: "resource \"a\" \"b\" {\ndynamic \"d\" {\nfor_each = [\"../../out/x\"]\ncontent { x = file(d.value) }\n}\n}", says: leadsOut,
		},
		"JSON":        {more: files{"app/a.tf.json": `{"locals": {"p": "../../out/x"}, "output": {"o": {"value": "${file(local.p)}"}}}`}, says: leadsOut},
		"JSON within": {more: files{"app/a.tf.json": `{"variable": {"p": {"type": "string", "default": "a.txt"}}}`, "app/b.tofu": reads}},
		"JSON iterator": {main: `locals { value = "a.txt" }`, says: unknown, more: files{
			"app/a.tf.json": `{"resource": {"a": {"b": {"dynamic": {"local": {"for_each": ["../x"], "content": {"x": "${file(local.value)}"}}}}}}}`,
		}},
		"test": {more: files{"app/tests/a.tftest.hcl": `variables { p = file("../../out/x") }`}, action: "validate", says: leadsOut},
	})
}

func TestStateAndDataSourcesStayInTheCheckout(t *testing.T) {
	remote := func(backend, config string) string {
		return "data \"terraform_remote_state\" \"s\" {\nbackend = \"" + backend + "\"\nconfig = { " + config + " }\n}"
	}
	checkModules(t, map[string]moduleCase{
		"backend":               {main: "terraform {\nbackend \"local\" { path = \"../../out/x\" }\n}", says: "local state " + leadsOut},
		"backend given to init": {more: files{"app/.terraform/terraform.tfstate": `{"backend":{"type":"local","config":{"path":"../../out/x"}}}`}, says: leadsOut},
		"linked state":          {more: files{"app/terraform.tfstate": "-> ../../out/x"}, says: leadsOut},
		"workspace":             {more: files{"app/.terraform/environment": "../../../out"}, says: leadsOut},
		"remote state":          {main: remote("local", `path = "../../out/x"`), says: "terraform_remote_state " + leadsOut},
		"up from a link":        {main: remote("local", `path = "link/../out/x"`), more: files{"app/link": "-> ../../out"}, says: leadsOut},
		"neighbour's state":     {main: remote("local", `path = "../lib/s.local"`), more: files{"lib/s.local": ""}},
		"state in a cloud":      {main: remote("s3", `path = aws_s3_bucket.b.id`)},
		"local_file":            {main: `data "local_file" "f" { filename = "../../out/x" }`, says: "filename of local_file " + leadsOut},
		"local_file ignored":    {main: `data "local_sensitive_file" "f" { filename = "key.local" }`, says: ignored},
		"local_file within":     {main: `data "local_file" "f" { filename = "a.txt" }`},
		"in a check, in JSON":   {more: files{"app/a.tf.json": `{"check":{"c":{"data":{"sops_file":{"f":{"source_file":"../../out/x"}}}}}}`}, says: leadsOut},
		"external":              {main: `data "external" "e" { program = ["true"] }`, says: "runs a program"},
		"external in validate":  {main: `data "external" "e" { program = ["true"] }`, action: "validate"},
		"path in a cloud":       {main: `data "aws_iam_roles" "r" { path = "/service/" }`},
		"chart":                 {main: `data "helm_template" "t" { chart = "../lib" }`},
		"chart with a link":     {main: `data "helm_template" "t" { chart = "../lib" }`, more: files{"lib/l": "-> ../../out/x"}, says: "holds lib/l"},
		"documents": {
			main: `data "kubectl_path_documents" "d" { pattern = "conf/*.yaml" }`, more: files{"app/conf/a.yaml": `${file("../../out/x")}`}, says: leadsOut,
		},
	})
}

func TestFormattingFollowsNoLinkOutside(t *testing.T) {
	for link, says := range map[string]string{"app/o.tf": "app/o.tf is a link", "app/a.tfvars": "a.tfvars", "app/o.tf.json": "", "app/README.md": ""} {
		r := newRepository(t, files{"app/main.tf": "", "../out/main.tf": "", link: "-> ../../out/main.tf"})
		expectRefusal(t, r.CheckFormatted(evidence.ClassInfrastructure.Of(providers.Resource{Program: "tofu", Action: "fmt", Path: "."})), says)
	}
}
