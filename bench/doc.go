// Package bench measures the processor beside what operators would use in its
// place. It is a module of its own, since it requires contrib components.
package bench
