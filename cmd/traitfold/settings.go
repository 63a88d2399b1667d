package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/docker/go-units"
	"github.com/spf13/cobra"
	"github.com/spf13/viper"
	"go.yaml.in/yaml/v3"

	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/runners"
)

// A setting of the machine comes from a flag, else from TRAITFOLD_<NAME>, else from the user's config file.
// Every source gives text, which parse reads strictly: viper's own conversions would turn 10.9 into 10.
type setting struct {
	name, usage string
	parse       func(text string) error
}

func settingsOf(s *runners.Settings) []setting {
	return []setting{
		{"runner", "`where` the work runs: local (default), docker, slurm", wordSetting(&s.Runner, runners.Local, runners.Docker, runners.Slurm)},
		{"workers", "run `N` searches or batches at once (default: one a core; 32 under Slurm)", countSetting(&s.Workers)},
		{"device", "`kind` of device: auto (default), cpu, cuda", wordSetting(&s.Device, runners.Auto, job.CPU, job.CUDA)},
		{"gpus", "`list` of GPUs to use, such as 0,2 (default: all)", listSetting(&s.GPUs, ", ")},
		{"gpu-memory", "`size` of a trial on a GPU, so that trials can share", sizeSetting(&s.GPUMemory)},
		{"time-limit", "fail a trial after this `time`, such as 90m", timeSetting(&s.TimeLimit)},
		{"memory", "`size` limit of a container or Slurm job, such as 8G", sizeSetting(&s.Memory)},
		{"weights", "`folder` of pretrained files", textSetting(&s.Weights)},
		{"slurm-partition", "`name` of the partition", textSetting(&s.Slurm.Partition)},
		{"slurm-account", "`name` of the account to charge", textSetting(&s.Slurm.Account)},
		{"slurm-time", "`time` limit of a Slurm job, such as 12:00:00", textSetting(&s.Slurm.Time)},
		{"slurm-gpus", "`GPUs` of a Slurm job, such as 1 or a100:1", textSetting(&s.Slurm.GPUs)},
		{"slurm-cpus", "`N` CPUs for a Slurm job (default 1)", countSetting(&s.Slurm.CPUs)},
		{"slurm-batch", "put `N` searches in a Slurm job", countSetting(&s.Slurm.Batch)},
		{"slurm-options", "more `options` for sbatch, such as --qos=long", listSetting(&s.Slurm.Options, " ")},
	}
}

// settingsFlags adds flags for the named settings, or for all if none is named. Call what it returns to read them.
func settingsFlags(cmd *cobra.Command, names ...string) func() (runners.Settings, error) {
	s := runners.Settings{Runner: runners.Local, Device: runners.Auto}
	all := settingsOf(&s)
	v := viper.New()
	for _, setting := range all {
		v.MustBindEnv(setting.name, variableOf(setting.name))
		if len(names) == 0 || slices.Contains(names, setting.name) {
			cmd.Flags().String(setting.name, "", setting.usage)
			cobra.CheckErr(v.BindPFlag(setting.name, cmd.Flags().Lookup(setting.name)))
		}
	}
	return func() (runners.Settings, error) {
		config, err := readConfig(all)
		errs := []error{err, v.MergeConfigMap(config.values)}
		for _, setting := range all {
			value := strings.TrimSpace(v.GetString(setting.name))
			if value == "" {
				continue
			}
			err := setting.parse(value)
			switch variable := variableOf(setting.name); {
			case err == nil:
			case cmd.Flags().Changed(setting.name):
				errs = append(errs, usageError{fmt.Errorf("--%s %s: %w", setting.name, value, err)})
			case os.Getenv(variable) != "":
				errs = append(errs, fmt.Errorf("%s=%s: %w", variable, value, err))
			default:
				errs = append(errs, fmt.Errorf("%s:%d: %s: %s: %w", config.path, config.lines[setting.name], setting.name, value, err))
			}
		}
		return s, errors.Join(errs...)
	}
}

func variableOf(setting string) string {
	return "TRAITFOLD_" + strings.ToUpper(strings.ReplaceAll(setting, "-", "_"))
}

// config is the user's config file: each setting's value as it was typed, and its line.
type config struct {
	path   string
	values map[string]any
	lines  map[string]int
}

// readConfig reads the file that TRAITFOLD_CONFIG names, or else traitfold/config.yaml in the user's config folder.
// viper's own reader would ignore a misspelt key.
func readConfig(known []setting) (config, error) {
	named := os.Getenv("TRAITFOLD_CONFIG")
	folder, err := os.UserConfigDir()
	c := config{cmp.Or(named, filepath.Join(folder, "traitfold", "config.yaml")), map[string]any{}, map[string]int{}}
	if named == "" && err != nil {
		return c, nil // a user with no home has no config
	}
	source, err := os.ReadFile(c.path)
	if named == "" && errors.Is(err, fs.ErrNotExist) {
		return c, nil
	} else if err != nil {
		return c, fmt.Errorf("reading the config file: %w", err)
	}
	var document yaml.Node
	if err := yaml.Unmarshal(source, &document); err != nil {
		return c, fmt.Errorf("%s: %w", c.path, err)
	}
	if len(document.Content) == 0 {
		return c, nil
	}
	var names []string
	for _, setting := range known {
		names = append(names, setting.name)
	}
	return c, c.add(document.Content[0], "", names)
}

// add reads a mapping. "slurm: {time: x}", "slurm_time: x" and "slurm-time: x" all mean the same.
func (c config) add(mapping *yaml.Node, prefix string, names []string) error {
	if mapping.Kind != yaml.MappingNode {
		return fmt.Errorf("%s:%d: expected settings, one a line, such as 'workers: 4'", c.path, mapping.Line)
	}
	var errs []error
	for pair := range slices.Chunk(mapping.Content, 2) {
		key, value := pair[0], pair[1]
		name := prefix + strings.ToLower(strings.ReplaceAll(key.Value, "_", "-"))
		switch {
		case value.Kind == yaml.MappingNode:
			errs = append(errs, c.add(value, name+"-", names))
		case !slices.Contains(names, name):
			errs = append(errs, fmt.Errorf("%s:%d: unknown setting %s; use one of %s", c.path, key.Line, name, strings.Join(names, ", ")))
		case c.lines[name] != 0:
			errs = append(errs, fmt.Errorf("%s:%d: %s is already set on line %d; keep one", c.path, key.Line, name, c.lines[name]))
		case value.Tag != "!!null":
			words := []string{value.Value}
			for _, item := range value.Content {
				words = append(words, item.Value)
			}
			c.values[name], c.lines[name] = strings.Join(words, " "), key.Line
		}
	}
	return errors.Join(errs...)
}

func textSetting(to *string) func(string) error {
	return func(s string) error { *to = s; return nil }
}

func wordSetting(to *string, allowed ...string) func(string) error { return choice{to, allowed}.Set }

func listSetting(to *[]string, separators string) func(string) error {
	return func(s string) error {
		*to = strings.FieldsFunc(s, func(r rune) bool { return strings.ContainsRune(separators, r) })
		return nil
	}
}

func countSetting(to *int) func(string) error {
	return func(s string) (err error) {
		if *to, err = strconv.Atoi(s); err != nil || *to < 1 {
			return errors.New("use a whole number, 1 or more")
		}
		return nil
	}
}

func sizeSetting(to *int64) func(string) error {
	return func(s string) (err error) {
		if *to, err = units.RAMInBytes(s); err != nil || *to != 0 && *to < 8*units.MiB {
			return errors.New("use a size of 8M or more with its unit, such as 512M or 8G")
		}
		return nil
	}
}

func timeSetting(to *time.Duration) func(string) error {
	return func(s string) (err error) {
		if *to, err = time.ParseDuration(s); err != nil || *to < 0 {
			return errors.New("use a time with its unit, such as 45s, 90m or 2h")
		}
		return nil
	}
}

// machineSettings reads the environment and the user's config, for a command that has no flags for them.
func machineSettings() (runners.Settings, error) { return settingsFlags(&cobra.Command{})() }
