def households(records):
    groups = []
    for name, phones in records.items():
        names, numbers = [name], {"".join(filter(str.isdigit, phone)) for phone in phones} - {""}
        for group in [group for group in groups if group[1] & numbers]:
            groups.remove(group)
            names += group[0]
            numbers |= group[1]
        groups.append((names, numbers))
    return [names for names, _ in groups]
