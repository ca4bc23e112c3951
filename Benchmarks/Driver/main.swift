// Takes one measurement through the public API and prints it in seconds. `Benchmarks/run.py` calls it.
import Foundation

let arguments: [String] = CommandLine.arguments
if arguments.count == 6, arguments[1] == "query", let children = Int(arguments[4]),
  let rounds = Int(arguments[5])
{
  do {
    let work = try QueryWork(in: URL(filePath: arguments[3]))
    let (seconds, found) = try work.run(arguments[2], children: max(children, 1), rounds: max(rounds, 1))
    print(seconds, found)
    exit(0)
  } catch {
    print("\(arguments[2]) failed: \(error)")
    exit(1)
  }
}
guard arguments.count == 6, let stored = Int(arguments[4]), let operations = Int(arguments[5]) else {
  print("usage: BenchmarkDriver WORK DIRECTORY DOCUMENTS STORED OPERATIONS")
  print("       BenchmarkDriver query WORK DIRECTORY CHILDREN ROUNDS")
  exit(2)
}

do {
  let workload = Workload(
    directory: URL(filePath: arguments[2]),
    documents: try Data(contentsOf: URL(filePath: arguments[3])).split(separator: 10).map { Data($0) },
    stored: stored, operations: operations)
  let seconds: Double =
    switch arguments[1] {
    case "import": try workload.bulkImport()
    case "put": try workload.put(workload.newKeys)
    case "overwrite": try workload.put(workload.storedKeys)
    case "put-tasks": try await workload.putFromTasks()
    case "get": try workload.get()
    case "get-async": try await workload.getAsync()
    case "put-codable": try workload.putValues()
    case "get-codable": try workload.getValues()
    case "rotate": try workload.rotate()
    case "verify": try workload.verify()
    case "find": try workload.find(byIndex: false)
    case "find-indexed": try workload.find(byIndex: true)
    case "seal": try workload.seal(thenOpen: false)
    case "unseal": try workload.seal(thenOpen: true)
    case "open": try workload.openAndClose()
    case "list": try workload.listTen()
    case "latency": try workload.timesAcrossCheckpoints().quantile(0.999)
    case "latency-worst": try workload.timesAcrossCheckpoints().quantile(1)
    case "latency-rotating": try workload.timesDuringRotation().quantile(0.999)
    default: throw WrongResult()
    }
  print(seconds)
} catch {
  print("\(arguments[1]) failed: \(error)")
  exit(1)
}
