package sedata_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/mcpsafety/mcpsafetyprocessor/safety"
	"github.com/mcpsafety/mcpsafetyprocessor/safety/remote"
	"github.com/mcpsafety/mcpsafetyprocessor/safety/sedata"
)

func Example() {
	ctx := context.Background()

	checker, err := sedata.New(sedata.Config{
		APIKey:  os.Getenv("SEDATA_TOKEN"),
		Options: remote.Options{RateLimit: 20},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer checker.Close()

	verdict, err := checker.Check(ctx, safety.Input{Text: "Summarise this page."})
	switch {
	case verdict.Flagged:
		fmt.Println("flagged")
	case err != nil:
		fmt.Println("not checked:", err)
	default:
		fmt.Println("clean")
	}
}
