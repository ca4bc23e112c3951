import CLinux
import Glibc

extension Directory {
  /// Makes a new private directory on a file system that lives in memory, for plain text that another
  /// program has to open by name.
  package static func creatingInMemory(named stem: String) throws -> Directory {
    let places = [ThisProcess.variable("XDG_RUNTIME_DIR"), "/dev/shm", "/tmp"].compactMap { $0 }
    let system = LinuxFileSystem()
    for place in places where clinux_is_in_memory(place) == 1 {
      let path = "\(place)/\(stem)-\(Random.bytes(8).hex)"
      if (try? system.makeDirectory(path)) != nil { return try Directory(path, on: system) }
    }
    throw StoreError(
      .systemFailure, "There is no memory-backed directory to hold the plain text.",
      hint: "Set XDG_RUNTIME_DIR to a directory of yours on a tmpfs.")
  }
}
