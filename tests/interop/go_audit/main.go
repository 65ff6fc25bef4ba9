// Checks checkpoints and proofs with Go's own transparency log packages.
// It reads a JSON list of claims on standard input, and prints "ok" or the objection for each, one a line.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

// A claim says that the tree in Note extends the one in OldNote or, without that, has Leaf at Index.
// With neither, it says only that Key signed Note.
type claim struct {
	Key, Note, OldNote string
	Leaf               []byte
	Index              int64
	Proof              []tlog.Hash
}

func open(signed, key string) (*note.Note, error) {
	verifier, err := note.NewVerifier(key)
	if err != nil {
		return nil, err
	}
	return note.Open([]byte(signed), note.VerifierList(verifier))
}

func openCheckpoint(signed, key string) (tree tlog.Tree, err error) {
	opened, err := open(signed, key)
	if err != nil {
		return tree, err
	}
	lines := strings.Split(opened.Text, "\n")
	if len(lines) < 4 {
		return tree, fmt.Errorf("not a checkpoint")
	}
	if tree.N, err = strconv.ParseInt(lines[1], 10, 64); err != nil {
		return tree, err
	}
	tree.Hash, err = tlog.ParseHash(lines[2])
	return tree, err
}

func check(c claim) error {
	if c.OldNote == "" && c.Leaf == nil {
		_, err := open(c.Note, c.Key)
		return err
	}
	tree, err := openCheckpoint(c.Note, c.Key)
	if err != nil {
		return err
	}
	if c.OldNote == "" {
		return tlog.CheckRecord(c.Proof, tree.N, tree.Hash, c.Index, tlog.RecordHash(c.Leaf))
	}
	old, err := openCheckpoint(c.OldNote, c.Key)
	if err != nil {
		return err
	}
	return tlog.CheckTree(c.Proof, tree.N, tree.Hash, old.N, old.Hash)
}

func main() {
	var claims []claim
	if err := json.NewDecoder(os.Stdin).Decode(&claims); err != nil {
		log.Fatal(err)
	}
	for _, c := range claims {
		if err := check(c); err != nil {
			fmt.Println(err)
		} else {
			fmt.Println("ok")
		}
	}
}
