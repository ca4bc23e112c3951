import Diary
import Foundation
import Profiles

@main
struct CareDiary {
  static func main() async {
    guard CommandLine.arguments.count == 2 else {
      print("Usage: care-diary DIRECTORY")
      exit(2)
    }
    do { try await run(in: URL(filePath: CommandLine.arguments[1])) } catch {
      print(error)
      exit(1)
    }
  }

  private static func run(in directory: URL) async throws {
    let store = try await SecureStore.open(at: directory, createIfMissing: true)
    var prompt = Prompt(diary: try await Diary(store: store))
    try await prompt.diary.appLock.resume()
    print(Prompt.help, "[\(prompt.screen)]", separator: "\n")
    while let line = readLine(), line != "quit" {
      do { try await prompt.run(line) } catch { print(error) }
      print("[\(prompt.screen)]")
    }
    try await store.close()
  }
}
