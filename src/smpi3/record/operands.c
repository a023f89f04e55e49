// Turns the arguments of the library's calls into operands.
#include "smpi3/bindings/implementations.h"
#include "smpi3/record/address_words.h"
#include "smpi3/record/calls.h"
#include "smpi3/rma/window.h"

// ---- The memory that arguments point to.
// In every call, a buffer's count is the first number after it, and its datatype the first after that.

// What an argument holds where it does not count may be anything.
#define LONGEST_REACH 0x1p40

static bool is_rooted_here(const Call *call, const Comm *comm) {
  const Argument *root = call_argument(call, "root");
  return root == NULL || root->number == MPI_ROOT || (comm->peers == comm->group && root->number == comm->rank);
}

// Some collectives' buffers have a block for each rank.
static int blocks_in(const Call *call, const char *buffer) {
  const char *name = call->row->tally.name;
  bool is_input = strcmp(buffer, "sendbuf") == 0;
  if (!is_input && strcmp(buffer, "recvbuf") != 0) return 1;
  // A word's first letter may be a capital.
  bool has_blocks = strstr(name, "lltoall") != NULL || strstr(name, is_input ? "catter" : "ather") != NULL;
  if (!has_blocks || strstr(name, "eighbor") != NULL) return 1;
  const Comm *comm = call_argument(call, "comm")->object;
  return is_rooted_here(call, comm) ? group_size(comm->peers) : 0;
}

// How far the call's buffer with this index is known to reach; at least 1.
static Bytes buffer_reach(const Call *call, int index) {
  const CallParameter *parameters = call->row->parameters;
  int count = index + 1, end = call->row->parameter_count;
  while (count < end && parameters[count].form == FORM_POINTER) count++;
  if (count == end || parameters[count].form != FORM_NUMBER) return 1;
  double reach = (double)call->arguments[count].number;
  bool is_partitioned = strcmp(parameters[count].name, "partitions") == 0;
  if (is_partitioned) reach *= (double)call->arguments[++count].number;
  if (is_partitioned || strcmp(parameters[index].kind, "memory") != 0) {
    bool is_typed = count + 1 < end && parameters[count + 1].form == FORM_OBJECT &&
                    strstr(parameters[count + 1].kind, "type") != NULL;
    const Datatype *type = is_typed ? call->arguments[count + 1].object : NULL;
    if (type == NULL) return 1;
    reach = reach * blocks_in(call, parameters[index].name) * (double)type->size +
            (double)(type->dense ? type->true_lower_bound : 0);
  }
  return (Bytes)CLAMP(reach, 1, LONGEST_REACH);
}

// The rank in whose memory the argument with this index is an address, or NO_RANK if it is none.
static RankId displacement_owner(const Call *call, int index) {
  if (strcmp(call->row->parameters[index].name, "target_disp") != 0) return NO_RANK;
  const Window *window = call_argument(call, "win")->object;
  int target = (int)call_argument(call, "target_rank")->number;
  return window->flavor == MPI_WIN_FLAVOR_DYNAMIC && target >= 0 ? window_member(window, target) : NO_RANK;
}

// ---- Numbers, handles and arrays.

int64_t operand_handle(HandleKind kind, int handle) {
  static IntMap codes;
  if (codes.count == 0)
    for (const PredefinedHandle *each = predefined_handles; each->name != NULL; each++)
      int_map_at(&codes, (uint32_t)each->handle)->number = (uint64_t)predefined_code(each);
  const MapValue *code = int_map_find(&codes, (uint32_t)handle);
  return code != NULL ? (int64_t)code->number : MAX(handle_index(kind, handle), NULL_CODE);
}

int64_t operand_element(const Call *call, const Field *field, int index, int64_t at) {
  const Argument *argument = &call->arguments[index];
  switch (call->row->parameters[index].form) {
  case FORM_NUMBER: return argument->number;
  case FORM_OBJECT: return argument->object != NULL ? argument->handle : 0;
  case FORM_COUNTS: return counts_at(argument->counts, at);
  default: return field->wide ? ((const int64_t *)argument->pointer)[at] : ((const int *)argument->pointer)[at];
  }
}

static int64_t datatypes_in(Datatype *datatype) {
  MPI_Count unused = 0, count = 0;
  mpi_type_get_envelope_c(datatype, &unused, &unused, &unused, &count, &(int){0});
  return count;
}

static int64_t length_of(const Call *call, const Field *field, int index) {
  if (field->direction == DIRECTION_OUT) return datatypes_in(call_argument(call, "datatype")->object);
  if (call->arguments[index].length >= 0) return call->arguments[index].length * field->group;
  const Argument *degrees = call_argument(call, "degrees"), *ends = call_argument(call, "index");
  return degrees != NULL ? sum_of(degrees->pointer, degrees->length) : last_of(ends->pointer, ends->length);
}

static void mark(CallOperand *operand, uint64_t address, char between, uint64_t number) {
  words_put_char(&operand->spelled, ADDRESS_MARK);
  spell_hexadecimal(&operand->spelled, address);
  words_put_char(&operand->spelled, between);
  spell_hexadecimal(&operand->spelled, number);
}

static void read_address(CallOperand *operand, const Call *call, int index) {
  const void *address = call->arguments[index].pointer;
  *operand_room(operand, 1) = (intptr_t)address;
  if (address != MPI_IN_PLACE && address != MPI_BUFFER_AUTOMATIC && address != NULL)
    mark(operand, (uintptr_t)address, ADDRESS_SIZE_MARK, (uint64_t)buffer_reach(call, index));
}

static G_GNUC_NO_INLINE void read_any(CallOperand *operand, const Call *call, const Field *field, int index,
                                      const GArray *earlier) {
  const void *pointer = call->arguments[index].pointer;
  if (field->role == ROLE_ADDRESS) {
    read_address(operand, call, index);
  } else if (field->role == ROLE_TEXT) {
    operand_room(operand, 0);
    operand->text = pointer;
  } else if (field->role == ROLE_WEIGHTS && (pointer == MPI_UNWEIGHTED || pointer == MPI_WEIGHTS_EMPTY)) {
    operand_room(operand, pointer == MPI_UNWEIGHTED ? LENGTH_UNWEIGHTED : 0);
  } else {
    int64_t *numbers = operand_room(operand, earlier != NULL    ? earlier->len
                                             : field->group > 0 ? length_of(call, field, index)
                                                                : 1);
    for (int64_t at = 0; at < operand->length; at++) {
      numbers[at] = earlier != NULL ? g_array_index(earlier, int64_t, at) : operand_element(call, field, index, at);
      if (field->role == ROLE_HANDLE) numbers[at] = operand_handle(field->handle_kind, (int)numbers[at]);
    }
    RankId owner = field->wide ? displacement_owner(call, index) : NO_RANK;
    if (owner != NO_RANK) mark(operand, (uint64_t)numbers[0], ADDRESS_OWNER_MARK, (uint64_t)owner);
  }
}

// Most are plain numbers.
void operand_read(CallOperand *operand, const Call *call, const Field *field, int index, const GArray *earlier) {
  if (call->row->parameters[index].form == FORM_NUMBER && !field->wide && field->role != ROLE_HANDLE && earlier == NULL)
    *operand_room(operand, 1) = call->arguments[index].number;
  else
    read_any(operand, call, field, index, earlier);
}
