// Package rig starts the built programs on loopback and reads what they emit.
// The demo uses it directly; tests use it through package harness.
package rig

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Root returns the repository's root: the nearest folder, from the working
// directory up, that holds the component's ocb manifest and this module.
func Root() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for !exists(filepath.Join(dir, "builder-config.yaml")) || !exists(filepath.Join(dir, "e2e", "go.mod")) {
		parent := filepath.Dir(dir)
		if parent == dir {
			return "", errors.New("run this from inside the repository")
		}
		dir = parent
	}
	return dir, nil
}

// Bin returns the path of a program that `make build` puts in bin/.
func Bin(name string) (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	path := filepath.Join(root, "bin", name)
	if !exists(path) {
		return "", fmt.Errorf("bin/%s is missing: run `make build`", name)
	}
	return path, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
