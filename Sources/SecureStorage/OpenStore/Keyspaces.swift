/// The keyspaces of the layers above the engine. The numbers and names are part of the format.
///
/// All are listed here, since a program must rotate, rebuild and erase the entities of layers that it does
/// not link.
package enum Keyspaces {
  package static let user: Keyspace = Keyspace(2)
  package static let session: Keyspace = Keyspace(3)
  package static let login: Keyspace = Keyspace(4)
  package static let sync: Keyspace = Keyspace(8)

  package static let index: Keyspace = Keyspace(0x40)
  package static let syncState: Keyspace = Keyspace(0x50)

  package static let kinds: EntityKinds = EntityKinds(adding: [
    user: "user", session: "session", login: "login", sync: "sync",
  ])
}
