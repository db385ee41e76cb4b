// An independent client, on the Varlink project's Go library. It lists the interfaces, parses each
// description, and makes the calls on its command line: SOCKET [METHOD JSON]...
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"
	"strings"

	"github.com/varlink/go/varlink"
	"github.com/varlink/go/varlink/idl"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	ctx := context.Background()
	connection, err := varlink.NewConnection(ctx, "unix:"+os.Args[1])
	check(err)
	var interfaces []string
	check(connection.GetInfo(ctx, nil, nil, nil, nil, &interfaces))

	methods := []string{}
	for _, name := range interfaces {
		description, err := connection.GetInterfaceDescription(ctx, name)
		check(err)
		// Release 0.4 of the library predates upper case in interface names.
		parsed, err := idl.New(strings.Replace(description, "interface "+name,
			"interface "+strings.ToLower(name), 1))
		check(err)
		for _, method := range parsed.Methods {
			methods = append(methods, name+"."+method.Name)
		}
	}
	out := json.NewEncoder(os.Stdout)
	check(out.Encode(methods))

	for calls := os.Args[2:]; len(calls) > 0; calls = calls[2:] {
		var reply json.RawMessage
		check(connection.Call(ctx, calls[0], json.RawMessage(calls[1]), &reply))
		check(out.Encode(reply))
	}
}
